#include "bench/comparability.hpp"

#include <fmt/format.h>

#include "catalog/target_text.hpp"
#include "host/machine.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {

std::string machine_name(const std::string& gpu_model) {
  Strings parts = {describe_machine(), gpu_model, variable("TORCHREPRO_MACHINE")};
  std::erase(parts, "");
  return join(parts, ", ");
}

std::string machine_fingerprint(const std::string& gpu_model) {
  return fingerprint({machine_name(gpu_model), processor_features()});
}

std::string source_fingerprint(const std::vector<Cell>& cells, const Variables& passed_on,
                               bool forked) {
  static const Pattern threads("^(OMP|MKL|OPENBLAS)_NUM_THREADS$");
  const Case& target = *cells.front().target;
  Strings parts = sources_of(target);
  parts.push_back(forked ? "forked " + join(target.preload, " ") : "new");
  for (const Cell& cell : cells) {
    parts.push_back(shell_words(cell.variant->arguments));
    append(parts, cell.variant->compile_flags);
    for (const ConditionalDependencies& need : cell.variant->needs)
      append(parts, Dependencies{.requirements = need.packages}.identity());
  }
  Variables variables = own_variables();
  std::erase_if(variables, [&](const auto& entry) {
    return target.traits.is_isolated || !threads.found_in(entry.first);
  });
  set_all(variables, target.variables);
  set_all(variables, passed_on);
  for (const auto& [name, value] : variables) append(parts, {name, value});
  return fingerprint(parts);
}

void require_one_source(const ResolvedTorch& first, const ResolvedTorch& second) {
  if (first.source == second.source || !first.error.empty() || !second.error.empty()) return;
  throw UsageError(fmt::format(
      "torch {} comes from {} and {} from {}, so their compilers and libraries differ too.\n"
      "Take both from one source, as in pip:2.10,pip:2.11, or add --across-sources.",
      first.label, first.source == Source::kPath ? "a path" : name_of(first.source), second.label,
      second.source == Source::kPath ? "a path" : name_of(second.source)));
}

}  // namespace torchrepro
