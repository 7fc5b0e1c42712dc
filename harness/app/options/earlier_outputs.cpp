#include "options/earlier_outputs.hpp"

#include <algorithm>
#include <fstream>

#include "util/contains.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"

namespace torchrepro::cli {
namespace {

bool is_earlier_output(const fs::path& file) {
  static const Pattern opening(R"(^\s*(\{\s*"schema"|(<\?xml[^>]*>\s*)?<testsuite))");
  // A path such as /dev/stdout may lead to a file that the shell has opened.
  static const Pattern stream("^/(dev/(std|fd/)|proc/)");
  std::error_code absent;
  if (stream.found_in(file.string()) || !fs::is_regular_file(file, absent)) return false;
  std::string head(256, '\0');
  std::ifstream(file).read(head.data(), std::ssize(head));
  return opening.found_in(head);
}

}  // namespace

void remove_earlier_outputs(const Strings& arguments) {
  static const Pattern output_option("^--(?:json|junit)(?:=(.*))?$");
  const Strings words(arguments.begin(), std::ranges::find(arguments, "--"));
  const auto writes_nothing = [](const std::string& word) {
    return contains(Strings{"-h", "--help", "--task"}, word);
  };
  if (words.empty() || std::ranges::any_of(words, writes_nothing)) return;
  Strings outputs;
  Strings others;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::optional<Strings> value = output_option.groups_in(words[i]);
    const bool takes_next = value && value->front().empty() && i + 1 < words.size();
    if (takes_next) ++i;
    (value ? outputs : others).push_back(value && !takes_next ? value->front() : words[i]);
  }
  for (const std::string& output : outputs) {
    std::error_code ignored;
    const auto is_the_output = [&](const std::string& word) {
      return fs::equivalent(word, output, ignored);
    };
    if (!is_earlier_output(output) || std::ranges::any_of(others, is_the_output)) continue;
    // A link stays, so that the new output goes where the old one went.
    fs::remove(fs::canonical(output, ignored), ignored);
  }
}

}  // namespace torchrepro::cli
