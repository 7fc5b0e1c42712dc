#include "diff/diff_program.hpp"

#include <fmt/format.h>

#include "calls/call_differences.hpp"
#include "catalog/plain_target.hpp"
#include "diff/recording_folder.hpp"
#include "judge/failure_signature.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// A replay starts again after each call that kills it, up to this many times.
constexpr int kMostReplayStarts = 10;
constexpr double kReplayTimeout = 3600;

class ProgramDiff {
 public:
  ProgramDiff(Runner& runner, const DiffSettings& settings, Status& status)
      : runner_(&runner), settings_(&settings), status_(&status) {}

  DiffFindings run(const Cell& first, const Cell& second, const fs::path& scripts) {
    const bool compares_devices = !settings_->second;
    name_sides(first, second);
    if (!can_run(first) || !can_run(second) || !record(first, kFirstSide, findings_.first))
      return findings_;
    findings_.second.run = findings_.first.run;
    if (!compares_devices && !record(second, kSecondSide, findings_.second)) return findings_;

    Cell on_the_second_side = second;
    if (compares_devices) on_the_second_side.gpus = settings_->gpus;
    if (!replay(first, kFirstSide, findings_.first.name) ||
        !replay(on_the_second_side, kSecondSide, findings_.second.name))
      return findings_;
    CallLogs logs{.first = folder_.recorded_run(kFirstSide),
                  .first_replay = folder_.replayed_calls(kFirstSide),
                  .second_replay = folder_.replayed_calls(kSecondSide)};
    if (!compares_devices) logs.second = folder_.recorded_run(kSecondSide);
    logs.repeat_first = [&] {
      DiffSide again{.name = findings_.first.name + " again"};
      record(first, "again", again);
      return folder_.recorded_run("again");
    };
    find_call_differences(logs, findings_);
    for (CallDifference& difference : findings_.differences)
      folder_.write_script(difference, scripts, findings_.first.name);
    if (settings_->steps > 0 && !logs.first.was_stopped) {
      findings_.notes.push_back(
          fmt::format("No optimiser took {} outside compiled code, so the program ran to its end.",
                      count_of(settings_->steps, "step")));
    }
    return findings_;
  }

 private:
  void name_sides(const Cell& first, const Cell& second) {
    findings_.first = {.name = first.torch->label, .run = {.key = first.key()}};
    findings_.second = {.name = second.torch->label, .run = {.key = second.key()}};
    if (!settings_->second) {
      findings_.first.name = "the CPU";
      findings_.second.name = "the GPU";
    } else if (first.torch->label == second.torch->label) {
      const bool is_one_torch = settings_->first.text == settings_->second->text;
      findings_.first.name = settings_->first.text;
      findings_.second.name = settings_->second->text + (is_one_torch ? " again" : "");
    }
  }

  bool give_up(const std::string& torch, const std::string& why, bool is_error) {
    findings_.problem = fmt::format("On torch {}: {}", torch, why);
    findings_.is_error = is_error;
    return false;
  }

  bool can_run(const Cell& cell) {
    return cell.runs() ||
           give_up(cell.torch->label, cell.error + cell.skip_reason, !cell.error.empty());
  }

  bool record(Cell cell, const char* side, DiffSide& own) {
    const Activity activity(*status_, "recording the calls on " + own.name);
    Case watched = *cell.target;
    watched.variables["TORCHREPRO_RECORD"] = dump_line({{"folder", folder_.path().string()},
                                                        {"side", side},
                                                        {"most_bytes", settings_->most_bytes},
                                                        {"steps", settings_->steps}});
    watched.traits.can_reuse = false;
    cell.target = share(std::move(watched));
    // A program that is stopped on purpose has no verdict that is worth keeping.
    own.run = settings_->steps > 0 || !settings_->stores_runs ? runner_->try_once(cell)
                                                              : runner_->run(cell);
    throw_if_interrupted();
    return own.run.judgement.verdict != Verdict::kError || folder_.recorded_run(side).was_stopped ||
           give_up(cell.torch->label, own.run.judgement.reason, true);
  }

  bool replay(const Cell& program, const char* side, const std::string& name) {
    const Activity activity(*status_, "replaying each call on " + name);
    for (const int ranks : folder_.rank_counts()) {
      if (ranks > 0 && !settings_->second) continue;
      Strings words = {"python",       "-m", "torchrepro._numbers.replay",
                       folder_.path(), side, std::to_string(ranks)};
      if (!settings_->second) words.push_back(program.device());
      Case command = command_target(words);
      command.ranks.assign(1, std::max(ranks, 1));
      command.under_torchrun = ranks > 0;
      command.timeout = kReplayTimeout;
      const Cell cell =
          plan({command}, {*program.torch}, {.ranks = command.ranks, .gpus = program.gpus}).front();
      if (!replay_to_the_end(cell, side)) return false;
    }
    return true;
  }

  bool replay_to_the_end(const Cell& cell, const char* side) {
    for (int start = 0; start < kMostReplayStarts; ++start) {
      const Result result = runner_->try_once(cell);
      if (result.judgement.verdict == Verdict::kPassed) break;
      const bool has_failed =
          result.judgement.failure && result.judgement.verdict != Verdict::kError;
      const std::string why =
          has_failed ? FailureSignature(result).text() : result.judgement.reason;
      const bool is_the_calls_fault = has_failed && result.judgement.outcome == Outcome::kCrashed;
      if (!is_the_calls_fault || !folder_.end_unfinished_replays(side, why))
        return give_up(cell.torch->label, "the calls could not be replayed: " + why, true);
    }
    return true;
  }

  Runner* runner_;
  const DiffSettings* settings_;
  Status* status_;
  RecordingFolder folder_;
  DiffFindings findings_;
};

}  // namespace

DiffFindings diff_program(LocalRunner& local, const Case& target, const DiffSettings& settings,
                          const fs::path& scripts, Status& status) {
  const auto cell_on = [&](const TorchRequest& request) {
    ResolvedTorch choice = local.environments.choose({request}).front();
    const PreparedEnvironment torch = local.environments.prepare(std::move(choice));
    return local.runner.with_dependencies(plan({target}, {torch}, settings.selection).front());
  };
  // One call for both, so that a project is resolved to suit both.
  if (settings.second) local.environments.choose({settings.first, *settings.second});
  const Cell first = cell_on(settings.first);
  const Cell second = settings.second ? cell_on(*settings.second) : first;
  return ProgramDiff(local.runner, settings, status).run(first, second, scripts);
}

Strings calls_that_differ(Runner& runner, const Cell& first, const Cell& second, Status& status) {
  const DiffSettings settings{.second = TorchRequest(), .stores_runs = false};
  const TempFolder scripts;
  const DiffFindings findings =
      ProgramDiff(runner, settings, status).run(first, second, scripts.path());
  Strings calls;
  for (const CallDifference& each : findings.differences) {
    if (each.site.call.starts_with("torch.")) add_once(calls, each.site.call);
  }
  return calls;
}

}  // namespace torchrepro
