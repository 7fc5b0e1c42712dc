#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/broken_environment.hpp"
#include "judge/caveats.hpp"
#include "judge/machine_fault.hpp"
#include "judge/pattern_match.hpp"
#include "judge/redact.hpp"
#include "judge/slowdown.hpp"
#include "judge/test_results.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

Result blank_result(const Cell& cell) {
  Result result{.key = cell.key(),
                .judgement = {.same_across = cell.target->same_across,
                              .torch_does_not_import = cell.torch->does_not_import}};
  if (cell.torch->environment) result.environment = cell.environment().facts;
  for (const FailurePattern& pattern : cell.expected)
    result.judgement.expected.push_back(describe(pattern));
  return result;
}

Result conclude(Result result, Verdict verdict, const std::string& reason) {
  result.judgement.verdict = verdict;
  result.judgement.reason = reason;
  if (verdict == Verdict::kError || verdict == Verdict::kSkipped) result.judgement.outcome.reset();
  return result;
}

// Returns why the observation says nothing about this torch, or "" if it is valid.
std::string invalid_because(const Cell& cell, const Observation& observation) {
  if (!observation.error.empty()) return observation.error;
  for (int rank = 0; const RankReport& report : observation.ranks) {
    if (!report.channel.fixture_error.empty()) return report.channel.fixture_error;
    if (!report.channel.started && report.process.exit &&
        cell.target->language != Language::kCommand) {
      return fmt::format("rank {} {} before the case began:\n{}", rank,
                         report.process.exit->describe(), indent(report.process.last_output, 2));
    }
    const std::optional<Version> reported = Version::parse(report.channel.torch_version);
    if (!report.channel.torch_version.empty() &&
        (!reported || reported->base() != cell.environment().version.base())) {
      return fmt::format("rank {} ran torch {}, not the environment's {}", rank,
                         report.channel.torch_version, cell.torch->label);
    }
    ++rank;
  }
  return "";
}

// A cell that ran only on the CPU must not be shown as a result on GPUs.
bool left_its_gpus_unused(const Cell& cell, const Observation& observation) {
  if (cell.gpus == nullptr || observation.ranks.empty() || observation.was_cut_short) return false;
  // A C++ file without the fixtures, or a command that starts no Python, cannot report GPU use.
  const bool cannot_report =
      !cell.target->traits.is_isolated &&
      (cell.target->language == Language::kCpp || !observation.ranks.front().channel.started);
  const auto any_rank = [&observation](bool ChannelReport::* fact) {
    return std::ranges::any_of(observation.ranks,
                               [fact](const RankReport& rank) { return rank.channel.*fact; });
  };
  // Python reports its work as it ends. Of ranks that all crash or hang, only the request is known.
  const bool is_unknown =
      any_rank(&ChannelReport::asked_for_a_gpu) && !any_rank(&ChannelReport::reached_exit);
  return !cannot_report && !is_unknown && !any_rank(&ChannelReport::used_a_gpu);
}

// The kernel counts OOM kills for the whole machine, so the failure must also look like a kill.
bool was_killed_for_memory(const Observation& observation, const Fault& fault) {
  static const Pattern killed(
      R"(SIGKILL|terminated abruptly|\bKilled\b|(status|code|signal) (-9|9|137)\b)");
  const auto ran_out = [](const RankReport& report) { return report.process.memory_ran_out; };
  if (std::ranges::none_of(observation.ranks, ran_out)) return false;
  const auto mentions_kill = [](const Exception& link) { return killed.found_in(link.message); };
  // A timeout counts, because the rank may have been waiting for a worker that was killed.
  return fault.outcome == Outcome::kTimedOut || killed.found_in(fault.failure.message) ||
         std::ranges::any_of(fault.failure.chain, mentions_kill);
}

std::vector<Waiting> ranks_that_waited(const Observation& observation) {
  std::vector<Waiting> waiting;
  for (int rank = 0; const RankReport& report : observation.ranks) {
    if (!report.process.exit && !report.channel.reported_failure) {
      waiting.push_back({.rank = rank,
                         .stack = report.process.stack,
                         .native_stack = report.process.native_stack,
                         .was_working = report.process.was_working});
    }
    ++rank;
  }
  return waiting;
}

// If the only fault is a lost peer, that peer exited cleanly. This lists such ranks.
std::string ranks_that_left(const Observation& observation, const Fault& fault) {
  std::string text;
  for (int rank = 0; const RankReport& report : observation.ranks) {
    if (fault.secondary == SecondaryFailure::kYes && report.process.exit &&
        report.process.exit->ok())
      text += fmt::format("\nrank {} exited with status 0", rank);
    ++rank;
  }
  return text;
}

bool only_skipped_tests(const RankReport& report) {
  constexpr int kNoTestsRan = 5;  // This is the exit status of pytest and unittest.
  return !report.channel.skipped_tests.empty() && !report.channel.ran_a_test &&
         report.channel.suites.failure.empty() && report.channel.suites.unfinished == 0 &&
         report.channel.chain.empty() && report.channel.checks.empty() && report.process.exit &&
         (report.process.exit->ok() || report.process.exit->code == kNoTestsRan);
}

bool is_from_inductors_compiler(const Fault& fault) {
  for (const Exception& link : fault.failure.chain) {
    for (const Frame& frame : link.frames) {
      if (frame.file.ends_with("_inductor/cpp_builder.py")) return true;
    }
  }
  return false;
}

bool is_documented(const Cell& cell, const Fault& fault) {
  return std::ranges::any_of(cell.expected, [&](const auto& each) { return matches(each, fault); });
}

// Returns the fault that decides the verdict. That is the root cause, unless faults have no order.
const Fault& deciding_fault(const Cell& cell, const std::vector<Fault>& faults) {
  const Fault& root = faults.front();
  for (const Fault& fault : faults) {
    // Every rank that still runs has timed out, and any may be the one that the others wait for.
    if (root.outcome == Outcome::kTimedOut && fault.outcome == Outcome::kTimedOut &&
        is_documented(cell, fault)) {
      return fault;
    }
    // A wrong result causes no other fault, so a documented one must not hide the others.
    if (root.outcome == Outcome::kWrongResult && fault.secondary != SecondaryFailure::kYes &&
        is_documented(cell, root) && !is_documented(cell, fault)) {
      return fault;
    }
  }
  return root;
}

Result judge_failure(const Cell& cell, const Observation& observation, const Fault& fault,
                     Result result) {
  result.judgement.outcome = fault.outcome;
  result.judgement.failure = fault.failure;
  result.judgement.failure->waiting = ranks_that_waited(observation);
  name_failed_tests(result.reported.tests, *result.judgement.failure);
  result.counts.failed_runs = 1;
  // A forked rank does not import torch, and a new process must not be judged worse for doing so.
  if (cell.target->traits.is_isolated && is_importing_torch(fault.failure)) {
    return conclude(result, Verdict::kError,
                    "the time ran out while torch was being imported; give it a longer timeout");
  }
  // A documented hang is not trusted if a full disk or a lack of memory could have caused it.
  const bool is_in_doubt =
      fault.outcome == Outcome::kTimedOut &&
      (!observation.full_disk.empty() || was_killed_for_memory(observation, fault));
  if (is_documented(cell, fault) && !is_in_doubt) return conclude(result, Verdict::kReproduced, "");
  const std::string test = result.judgement.failure->test;
  const std::string got = (test.empty() ? "" : test + ": ") +
                          without_secrets(fault.failure).summary() +
                          ranks_that_left(observation, fault);
  const int rank = fault.failure.rank.value_or(0);
  if (was_killed_for_memory(observation, fault)) {
    const double peak = observation.ranks.at(rank).process.peak_bytes;
    return conclude(
        result, Verdict::kError,
        fmt::format("out of memory: the kernel killed rank {} or one of its subprocesses, at "
                    "{:.0f} MB; lower --jobs, or give the machine more memory\ngot {}",
                    rank, peak / 1e6, got));
  }
  if (!observation.full_disk.empty()) {
    return conclude(
        result, Verdict::kError,
        fmt::format("the disk that holds {} is full\ngot {}", observation.full_disk, got));
  }
  if (const std::string cause = machine_fault_in(cell, observation, fault, result.reported.tests);
      !cause.empty()) {
    return conclude(result, Verdict::kError,
                    fmt::format("rank {} failed because of the machine, not torch: {}\ngot {}",
                                rank, cause, got));
  }
  if (!observation.path_unfit_for_inductor.empty() && is_from_inductors_compiler(fault)) {
    return conclude(result, Verdict::kError,
                    "Inductor cannot compile where a path has a space or a quote; move " +
                        observation.path_unfit_for_inductor);
  }
  if (const std::string why = why_environment_is_broken(cell, result); !why.empty())
    return conclude(result, Verdict::kError, why);
  if (cell.expected.empty()) {
    return conclude(result, Verdict::kRegressed, "expected a pass\ngot " + got);
  }
  return conclude(
      result, Verdict::kDifferentFailure,
      fmt::format("expected {}\ngot {}", join(result.judgement.expected, ", or "), got));
}

void add_what_was_reported(const Observation& observation, Result& result) {
  Reported& reported = result.reported;
  std::set<std::string> skipped;
  std::set<std::tuple<std::string, std::string, int>> warned;
  for (int rank = 0; const RankReport& report : observation.ranks) {
    result.usage.cpu_seconds += report.channel.cpu_seconds;
    result.usage.peak_bytes += report.process.peak_bytes;
    append(result.provenance.inputs.files, report.channel.files);
    reported.checks += static_cast<int>(report.channel.checks.size());
    for (const std::string& test : report.channel.skipped_tests) {
      if (skipped.insert(test).second) reported.skipped_tests.push_back(test);
    }
    for (const Warning& each : report.channel.warnings) {
      if (warned.emplace(each.message, each.file, each.line).second)
        reported.warnings.push_back(each);
    }
    for (const std::string& name : report.channel.benchmarks) add_once(reported.benchmarks, name);
    for (Record record : report.channel.records) {
      record.rank = rank;
      reported.records.push_back(record);
    }
    ++rank;
  }
  reported.tests = test_results_of(observation);
  reported.caveats = caveats_of(observation);
}

Result judge_without_fault(const Cell& cell, const Observation& observation,
                           JudgeOptions judge_options, Result result) {
  // `bench` cuts a training loop short, and says itself that the rest was not tried.
  if (observation.was_cut_short) {
    result.judgement.outcome = Outcome::kPassed;
    return conclude(result, Verdict::kPassed, "");
  }

  // A pass needs evidence, not just the absence of a fault.
  const auto finished = [](const RankReport& report) {
    return report.process.exit && report.process.exit->ok();
  };
  if (std::ranges::count_if(observation.ranks, finished) != cell.ranks) {
    return conclude(result, Verdict::kError, "not every rank finished, and none reported why");
  }
  if (const std::string why = why_nothing_was_tried(observation); !why.empty())
    return conclude(result, Verdict::kError, why);
  if (const std::string why = why_speed_is_unknown(*cell.variant, observation); !why.empty())
    return conclude(result, Verdict::kError, why);
  result.judgement.outcome = Outcome::kPassed;
  const auto was_tried = [&observation](const FailurePattern& each) {
    return !is_left_to_bench(each, observation);
  };
  if (std::ranges::any_of(cell.expected, was_tried)) {
    return conclude(
        result, Verdict::kNotReproduced,
        fmt::format(
            "expected {}\nit passed: if torch has fixed this, the workaround can be removed",
            join(result.judgement.expected, ", or ")));
  }
  if (judge_options.require_checks && result.reported.checks == 0) {
    return conclude(result, Verdict::kError, "it passed without making a check");
  }
  if (const Strings doubts = doubts_about_checks(observation);
      judge_options.require_checks && !doubts.empty()) {
    return conclude(result, Verdict::kError, doubts.front());
  }
  return conclude(result, Verdict::kPassed, "");
}

Result judge_as_seen(const Cell& cell, const Observation& observation, JudgeOptions judge_options) {
  Result result = blank_result(cell);
  if (!cell.skip_reason.empty()) return conclude(result, Verdict::kSkipped, cell.skip_reason);
  if (!cell.error.empty()) return conclude(result, Verdict::kError, cell.error);

  result.counts.runs = 1;
  result.usage.seconds = observation.seconds;
  if (cell.gpus != nullptr) {
    result.provenance.gpus = {.devices = ids_of(observation.gpus),
                              .model = GpuSet{.devices = observation.gpus}.models(),
                              .driver = cell.gpus->driver.value_or(Version{}).text()};
  }
  result.reported.unwatched = !cell.target->traits.is_isolated && !observation.ranks.empty() &&
                              !observation.ranks.front().channel.started;
  add_what_was_reported(observation, result);
  if (const std::string why = invalid_because(cell, observation); !why.empty()) {
    return conclude(result, Verdict::kError, why);
  }
  if (!observation.ranks.empty() && std::ranges::all_of(observation.ranks, only_skipped_tests)) {
    return conclude(result, Verdict::kSkipped, "every test was skipped");
  }
  std::vector<Fault> faults = faults_in(observation);
  if (faults.empty()) faults = slowdowns_in(observation, cell.target->max_slowdown);
  if (!faults.empty()) {
    const Fault& fault = deciding_fault(cell, faults);
    const std::string unsupported = why_gpus_are_unsupported(cell, fault.failure);
    const std::optional<Fault> other = skip_unsupported_tests(cell, result.reported.tests);
    if (unsupported.empty() || is_documented(cell, fault))
      return judge_failure(cell, observation, fault, result);
    if (other) return judge_failure(cell, observation, *other, result);
    return conclude(result, cell.gpus->requires_support() ? Verdict::kError : Verdict::kSkipped,
                    unsupported);
  }
  return judge_without_fault(cell, observation, judge_options, std::move(result));
}

}  // namespace

Result judge(const Cell& cell, const Observation& observation, JudgeOptions judge_options) {
  Result result = without_secrets(judge_as_seen(cell, observation, judge_options));
  // An unexpected failure may be why the cell never used a GPU, so the failure is what is reported.
  const bool failed_unexpectedly =
      result.judgement.failure && result.judgement.verdict != Verdict::kReproduced;
  if (!result.judgement.outcome || failed_unexpectedly || !left_its_gpus_unused(cell, observation))
    return result;
  return conclude(result, cell.gpus->required ? Verdict::kError : Verdict::kSkipped,
                  "it was not seen to use a GPU; put its tensors on torchrepro.device()");
}

}  // namespace torchrepro
