#include "options/matrix_options.hpp"

#include <algorithm>
#include <memory>

#include "envs/parse_request.hpp"
#include "gpu/gpus.hpp"
#include "host/machine.hpp"
#include "options/values.hpp"

namespace torchrepro::cli {

std::vector<int> SelectionOptions::all_counts() const {
  std::vector<int> counts = counts_of(ranks, "--ranks");
  for (const int count : counts_of(gpus, "--gpus")) add_once(counts, count);
  return counts;
}

void OutputOptions::require_writable() const {
  if (!json.empty() && json == junit) throw UsageError("--json and --junit name the same file");
  torchrepro::require_writable(json);
  torchrepro::require_writable(junit);
}

void OutputOptions::add_reporters(Reporters& reporters, JsonReporter::MoreFields more_fields,
                                  JunitReporter::Tests junit_tests) const {
  if (!json.empty()) reporters.add(std::make_unique<JsonReporter>(json, std::move(more_fields)));
  if (!junit.empty()) reporters.add(std::make_unique<JunitReporter>(junit, std::move(junit_tests)));
}

RunRequest run_request_for(std::vector<Case> cases, const TargetOptions& target,
                           const SelectionOptions& selection, const ExecutionOptions& execution) {
  const Strings variants = items_of(selection.variants, "--variant");
  RunRequest request{.cases = std::move(cases),
                     .torch = parse_requests(target.torch),
                     .environments = environment_settings_of(target)};
  // Versions can be compared only by the tests that each of them reached.
  const bool compares = request.torch.size() > 1 || request.torch.front().is_range();
  for (Case& each : request.cases) each.tests.runs_all = compares && !each.traits.has_manifest;
  // Planning refuses an unknown variant, or too many cells, before anything is installed.
  plan(request.cases, std::vector<PreparedEnvironment>(request.torch.size()),
       {.variants = variants, .ranks = selection.all_counts()});
  check_timeout(target.timeout);
  if (selection.gpus.empty() || !selection.ranks.empty())
    request.selections.push_back(
        {.variants = variants, .ranks = counts_of(selection.ranks, "--ranks")});
  request.settings = {
      .executor = {.timeout = target.timeout, .passed_on = request.environments.passed_on},
      .judge_options = {.require_checks = execution.require_checks},
      .cores = execution.jobs.value_or(usable_cores()),
      .jobs_were_given = execution.jobs.has_value(),
      .fresh = execution.fresh,
      .reuse = execution.reuse,
      .repeat = execution.repeat};
  request.warnings = warnings_about(request.cases);
  return request;
}

void add_available_gpus(RunRequest& request) {
  const auto has_manifest = [](const Case& each) { return each.traits.has_manifest; };
  if (std::ranges::none_of(request.cases, has_manifest) ||
      request.environments.passed_on.contains("CUDA_VISIBLE_DEVICES"))
    return;
  const std::shared_ptr<const GpuSet> gpus = request.use_gpus(find_gpus());
  if (gpus->driver_failed)
    request.warnings.push_back("warning: no cell runs on a GPU: " + gpus->limit);
  if (gpus->count() > 0)
    request.selections.push_back({.variants = request.selections.front().variants, .gpus = gpus});
}

}  // namespace torchrepro::cli
