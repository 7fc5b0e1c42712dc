#include "prove/edited_torch_runner.hpp"

#include <fmt/format.h>

#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// An edit may make the target hang, so a trial gets a few times as long as the target needs.
double timeout_after(double seconds) { return 5 + (3 * seconds); }

const fs::path& newer_python(const Environment& a, const Environment& b) {
  return (Version::parse(a.facts.python) < Version::parse(b.facts.python) ? b : a).interpreter;
}

}  // namespace

std::string line_of_file(const std::string& file, int line) {
  const Strings lines = lines_of(read_tail(file, 1U << 24U));
  return line >= 1 && line <= std::ssize(lines) ? lines[line - 1] : "";
}

EditedTorchRunner::EditedTorchRunner(const CauseRequest& request, Runner& runner, Status& status)
    : request_(&request),
      status_(&status),
      began_(monotonic_seconds()),
      good_(runner, request.good, status),
      bad_(runner, request.bad, status),
      sources_({.torch_folder = good_.cell().environment().torch_folder, .tree = good_.tree()},
               {.torch_folder = bad_.cell().environment().torch_folder, .tree = bad_.tree()},
               newer_python(good_.cell().environment(), bad_.cell().environment())) {
  // A test is quicker alone, but it may need the tests before it.
  for (const std::string& test : {request.test, std::string()}) {
    good_.select_test(test);
    bad_.select_test(test);
    if (trace_both() || request.test.empty()) break;
  }
}

bool EditedTorchRunner::is_as_bad(const Sample& sample) const {
  return request_->cost_of ? sample.passed() : request_->answer(sample) == Answer::kBad;
}

bool EditedTorchRunner::trace_both() {
  const auto trace = [this](TrialCell& cell, TracedRun& run) {
    const Activity tracing(*status_, "tracing the calls into torch " + cell.cell().torch->label);
    auto [sample, calls] = cell.trace({});
    run = {.result = sample.result, .trace = std::move(calls)};
    return sample;
  };
  bool fails = false;
  for (int run = 0; run < request_->passes && !fails; ++run)
    fails = is_as_bad(trace(bad_, bad_run_));
  if (fails && request_->settings.budget > 0) bad_.begin_warming(bad_run_.trace);
  const bool passes = request_->answer(trace(good_, good_run_)) == Answer::kGood;
  bad_run_.result.judgement.failure = request_->failed.judgement.failure;  // A suite has others.
  obstacle_.clear();
  if (!fails || !passes) {
    obstacle_ =
        fmt::format("On torch {}, the target behaves differently while its calls are traced.",
                    (fails ? good_ : bad_).cell().torch->label);
  } else if (bad_run_.trace.imported_files.empty()) {
    obstacle_ =
        "The target imports torch where torchrepro cannot reach it, such as under `python -I`.";
  }
  return obstacle_.empty();
}

double EditedTorchRunner::seconds_used() const { return monotonic_seconds() - began_; }

bool EditedTorchRunner::fails_as_before(const TrialSettings& settings) {
  for (int run = 0; run < request_->passes; ++run) {
    if (is_as_bad(bad_.run(settings))) return true;
  }
  return false;
}

TrialSettings EditedTorchRunner::settings_for(const std::map<std::string, EditedFile>& files,
                                              bool may_fork) {
  const bool hangs = bad_run_.result.judgement.outcome == Outcome::kTimedOut;
  const double seconds =
      std::max(good_run_.result.usage.seconds, hangs ? 0 : bad_run_.result.usage.seconds);
  return {.variables = {{"TORCHREPRO_EDITS", sources_.write_edits(files)}},
          .may_fork = may_fork,
          .timeout = timeout_after(seconds)};
}

Trial EditedTorchRunner::run_until_trusted(const TrialSettings& settings) {
  for (int run = 0; run < request_->passes; ++run) {
    const Sample sample = bad_.run(settings);
    if (const Answer answer = request_->answer(sample); answer != Answer::kGood)
      return {.answer = answer, .failure = sample.result.judgement.failure};
  }
  if (!request_->cost_of) return {.answer = Answer::kGood};
  return {.answer = request_->cost_of(bad_.cell_with(settings.variables))};
}

Trial EditedTorchRunner::run(const Changes& changes, Process process) {
  if (!std::exchange(has_warmed_up_, true))
    bad_.finish_warming([this] { return fails_as_before(settings_for({}, true)); });
  const bool may_fork =
      process == Process::kForked && std::ranges::all_of(changes, [this](const SourceChange* each) {
        return each->works_in_place() || !bad_.has_imported(each->file());
      });
  return run_until_trusted(settings_for(edited_files(changes, sources_), may_fork));
}

bool EditedTorchRunner::comes_as_far(const Changes& changes) {
  const Trace trace = bad_.trace(settings_for(edited_files(changes, sources_), false)).second;
  return comes_as_far_as(trace, good_run_.trace, bad_run_.trace);
}

std::string EditedTorchRunner::objection_to(const Changes& changes) {
  const Activity confirming(*status_, "confirming the cause in new processes");
  std::map<std::string, EditedFile> files = edited_files(changes, sources_);
  if (run_until_trusted(settings_for(files, false)).answer != Answer::kGood)
    return "not in a new process";
  auto [sample, trace] = bad_.trace(settings_for(files, false));
  if (request_->answer(sample) != Answer::kGood) return "not every time";
  const std::string skipped = work_skipped_by({.result = sample.result, .trace = std::move(trace)},
                                              good_run_, bad_run_, line_of_file);
  if (!skipped.empty()) return "it only avoids the failure: " + skipped;

  // The pass must come from the edit, and not from the import hook or from what earlier runs left.
  std::erase_if(files,
                [this](const auto& entry) { return sources_.bad_text(entry.first) == nullptr; });
  for (auto& [file, edited] : files) edited = {.text = *sources_.bad_text(file)};
  const TrialSettings unedited = settings_for(files, false);
  const bool fails = request_->cost_of
                         ? request_->cost_of(bad_.cell_with(unedited.variables)) == Answer::kBad
                         : fails_as_before(unedited);
  return fails ? "" : "the target then also passes without the revert";
}

}  // namespace torchrepro
