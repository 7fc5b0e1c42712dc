#include "bench/likeness.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/machine.hpp"

namespace torchrepro {
namespace {

bool is_source_file(const fs::path& path) {
  static const Pattern source(R"(\.(py|c|cc|cpp|cxx|cu|cuh|h|hpp|sh)$)");
  std::error_code unreadable;
  return source.found_in(path.string()) && fs::is_regular_file(path, unreadable);
}

// Not its folder, and not its line ends, which differ from one checkout to another.
std::string text_of(const fs::path& file) { return join(lines_of(read_file(file)), "\n"); }

Strings sources_of(const Case& owner) {
  Strings parts;
  if (owner.language == Language::kCommand) {
    for (const std::string& word : owner.command)
      parts.push_back(is_source_file(word) ? text_of(word) : word);
    return parts;
  }
  if (!owner.plain) {
    for (fs::recursive_directory_iterator entry(owner.folder), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (is_source_file(*entry)) {
        parts.push_back(entry->path().lexically_relative(owner.folder).string() + "\n" +
                        text_of(*entry));
      }
    }
    std::sort(parts.begin(), parts.end());
  }
  parts.push_back(text_of(owner.source));
  return parts;
}

}  // namespace

std::string machine_name() {
  const std::string own = variable("TORCHREPRO_MACHINE");
  return describe_machine() + (own.empty() ? "" : ", " + own);
}

std::string machine_fingerprint() { return fingerprint({machine_name(), processor_features()}); }

std::string source_fingerprint(const std::vector<Cell>& cells, const Variables& passed_on,
                               bool forked) {
  static const Pattern threads("^(OMP|MKL|OPENBLAS)_NUM_THREADS$");
  const Case& owner = *cells.front().owner;
  Strings parts = sources_of(owner);
  parts.push_back(forked ? "forked " + join(owner.preload, " ") : "new");
  for (const Cell& cell : cells) parts.push_back(shell_words(cell.variant->arguments));
  Variables variables = own_variables();
  std::erase_if(variables,
                [&](const auto& entry) { return !owner.plain || !threads.found_in(entry.first); });
  set_all(variables, owner.variables);
  set_all(variables, passed_on);
  for (const auto& [name, value] : variables) append(parts, {name, value});
  return fingerprint(parts);
}

std::string track_of(const Result& result) {
  const EnvironmentFacts& facts = result.environment;
  if (facts.source == "path") return facts.path;
  if (facts.source == "nightly") return facts.source;
  return facts.source + ":" + Version::parse(result.torch).value_or(Version{}).truncated(2).text();
}

void require_one_source(const Choice& first, const Choice& second) {
  if (first.source == second.source || !first.error.empty() || !second.error.empty()) return;
  throw UsageError(fmt::format(
      "torch {} comes from {} and {} from {}, so their compilers and libraries differ too.\n"
      "Take both from one source, as in pip:2.10,pip:2.11, or add --across-sources.",
      first.label, first.source == Source::kPath ? "a path" : name_of(first.source), second.label,
      second.source == Source::kPath ? "a path" : name_of(second.source)));
}

}  // namespace torchrepro
