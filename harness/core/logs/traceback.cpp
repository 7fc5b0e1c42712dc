#include "logs/traceback.hpp"

#include "util/pattern.hpp"

namespace torchrepro {
namespace {

constexpr std::string_view kHeading = "Traceback (most recent call last):";

// Reads on from the heading at `at`, and leaves `at` on the last line that belongs to it.
std::optional<Exception> read_one(const Strings& lines, size_t& at) {
  static const Pattern frame(R"re(^\s+File "(.*)", line (\d{1,9}), in (.+)$)re");
  static const Pattern ending(R"(^(?:([\w.<>]+)\.)?([A-Za-z_]\w*)(?:: ?(.*))?$)");
  const size_t margin = lines[at].find_first_not_of(' ');
  Exception exception;
  for (; at + 1 < lines.size(); ++at) {
    const std::string line = lines[at + 1].substr(std::min(margin, lines[at + 1].size()));
    if (const std::optional<Strings> group = frame.groups_in(line)) {
      exception.frames.push_back(
          {.file = (*group)[0], .line = std::stoi((*group)[1]), .function = (*group)[2]});
    } else if (const std::optional<Strings> last = ending.groups_in(line)) {
      exception.module = (*last)[0].empty() ? "builtins" : (*last)[0];
      exception.type = (*last)[1];
      exception.message = (*last)[2];
      ++at;
      // Nothing marks the end of a message, so only one that is plainly unfinished goes on.
      if (exception.message.ends_with(':') && at + 1 < lines.size() &&
          !lines[at + 1].ends_with(kHeading)) {
        exception.message += "\n" + lines[++at];
      }
      return exception;
    } else if (!line.starts_with(' ')) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Chain> tracebacks_in(const std::string& text) {
  static const Pattern prefix(R"((?m)^(\[(rank|default)\d+\]: ?)+)");
  static const Pattern joins(
      "^(The above exception was the direct cause|During handling of the above)");
  if (text.find(kHeading) == std::string::npos) return {};
  const Strings lines = lines_of(prefix.erase_from(printable(text)));
  std::vector<Chain> chains;
  std::string joint;
  for (size_t at = 0; at < lines.size(); ++at) {
    if (!chains.empty() && joins.found_in(trim(lines[at]))) joint = trim(lines[at]);
    if (!lines[at].ends_with(kHeading)) continue;
    if (const std::optional<Exception> exception = read_one(lines, at)) {
      if (joint.empty()) chains.emplace_back();
      for (Exception& earlier : chains.back())
        earlier.handled = earlier.handled || joint.starts_with("During");
      joint.clear();
      chains.back().insert(chains.back().begin(), *exception);
    }
  }
  return chains;
}

}  // namespace torchrepro
