#include "reduce/script_trials.hpp"

#include "reduce/scratch_copy.hpp"

namespace torchrepro {

ScriptTrials::ScriptTrials(Runner& runner, const Cell& cell, fs::path script,
                           const FolderMirror& mirror, Strings writable, Status& status)
    : cell_(runner, cell, status),
      script_(std::move(script)),
      mirror_(&mirror),
      writable_(std::move(writable)) {}

Sample ScriptTrials::run_with(const std::string& source,
                              const std::function<Sample(TrialSettings)>& how) {
  const ScratchCopy copy(*mirror_, script_, source + "\n", writable_);
  Sample sample =
      how({.timeout = timeout_, .adjust = std::bind_front(&ScratchCopy::confine, &copy)});
  if (!copy.is_whole())
    sample.result.judgement = {.reason = "it removes or replaces a file that was there before"};
  return sample;
}

Sample ScriptTrials::run(const std::string& source, Process process) {
  return run_with(source, [&](TrialSettings settings) {
    settings.may_fork = process == Process::kForked;
    return cell_.run(settings);
  });
}

Sample ScriptTrials::start(const std::string& source,
                           const std::function<bool(const Sample&)>& is_right) {
  Trace trace;
  Sample first = run_with(source, [&](TrialSettings settings) {
    Sample sample;
    std::tie(sample, trace) = cell_.trace(std::move(settings));
    return sample;
  });
  if (!is_right(first)) return first;
  cell_.begin_warming(trace);
  cell_.finish_warming([&] { return is_right(run(source, Process::kForked)); });
  return first;
}

}  // namespace torchrepro
