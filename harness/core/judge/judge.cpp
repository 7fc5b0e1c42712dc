#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "judge/pattern_match.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

Result blank_result(const Cell& cell) {
  Result result{.key = cell.key(),
                .judgement = {.torch_does_not_import = cell.torch->does_not_import}};
  if (cell.torch->environment) result.environment = cell.environment().facts;
  for (const FailurePattern& signature : cell.expected)
    result.judgement.expected.push_back(describe(signature));
  return result;
}

Result conclude(Result result, Verdict verdict, const std::string& reason) {
  result.judgement.verdict = verdict;
  result.judgement.reason = reason;
  if (verdict == Verdict::kError || verdict == Verdict::kSkipped) result.judgement.outcome.reset();
  return result;
}

// Why the observation cannot speak for this torch; "" if it can.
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

// What ran on the CPU alone must not be shown as a result on GPUs.
bool left_its_gpus_unused(const Cell& cell, const Observation& observation) {
  if (cell.gpus == nullptr || observation.ranks.empty()) return false;
  // Neither a C++ file without the fixtures nor a command that starts no Python could tell us.
  const bool is_mute =
      !cell.target->traits.is_isolated &&
      (cell.target->language == Language::kCpp || !observation.ranks.front().channel.started);
  return !is_mute && std::none_of(observation.ranks.begin(), observation.ranks.end(),
                                  [](const RankReport& rank) { return rank.channel.took_a_gpu; });
}

// A fault that the machine caused, whichever torch had been running.
bool is_the_machines_fault(const Cell& cell, const Fault& fault) {
  static const Pattern signature(
      "No space left on device|Disk quota exceeded|No working C\\+\\+ compiler found|"
      "Python\\.h: No such file|EADDRINUSE|Address already in use|signal terminated program");
  // In a cell on the CPU, these would show that torch reached for a GPU unasked.
  static const Pattern gpu_symptom(
      "Found no NVIDIA driver|NVIDIA driver on your system is too old|driver version is "
      "insufficient|"
      "No CUDA GPUs are available|no CUDA-capable device|no GPUs found|busy or unavailable|"
      "CUDA driver initialization failed|Unexpected error from cudaGetDeviceCount|CUDA unknown "
      "error|"
      "uncorrectable (ECC|NVLink) error|Failed to find C compiler");
  // Only something outside the process sends this one, most often for want of memory.
  if (fault.failure.signal == "SIGKILL") return true;
  const Chain& chain = fault.failure.chain;
  return std::any_of(chain.begin(), chain.end(), [&cell](const Exception& link) {
    return signature.found_in(link.message) ||
           (cell.gpus != nullptr && gpu_symptom.found_in(link.message));
  });
}

// The kernel counts such kills for the whole machine, so the failure has to look like one too.
bool was_killed_for_memory(const Observation& observation, const Fault& fault) {
  static const Pattern killed(
      R"(SIGKILL|terminated abruptly|\bKilled\b|(status|code|signal) (-9|9|137)\b)");
  const auto ran_out = [](const RankReport& report) { return report.process.memory_ran_out; };
  if (std::none_of(observation.ranks.begin(), observation.ranks.end(), ran_out)) return false;
  const Chain& chain = fault.failure.chain;
  // The rank may be waiting for a worker that was killed.
  return fault.outcome == Outcome::kTimedOut || killed.found_in(fault.failure.message) ||
         std::any_of(chain.begin(), chain.end(),
                     [](const Exception& link) { return killed.found_in(link.message); });
}

std::vector<Waiting> ranks_that_waited(const Observation& observation) {
  std::vector<Waiting> waiting;
  for (int rank = 0; const RankReport& report : observation.ranks) {
    if (!report.process.exit && !report.channel.reported_failure) {
      waiting.push_back({.rank = rank,
                         .stack = report.process.stack,
                         .native_stack = report.process.native_stack});
    }
    ++rank;
  }
  return waiting;
}

// Where all that is known is a lost peer, it was one that ended without a fault.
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
  constexpr int kNoTestsRan = 5;  // the status of pytest and unittest
  return !report.channel.skipped_tests.empty() && !report.channel.ran_a_test &&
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
  return std::any_of(
      cell.expected.begin(), cell.expected.end(),
      [&fault](const FailurePattern& signature) { return matches(signature, fault); });
}

// The fault that the verdict rests on. It is the root cause, except where faults have no order.
const Fault& deciding_fault(const Cell& cell, const std::vector<Fault>& faults) {
  const Fault& root = faults.front();
  for (const Fault& fault : faults) {
    // Every rank that still runs has timed out, and any may be the one that the others wait for.
    if (root.outcome == Outcome::kTimedOut && fault.outcome == Outcome::kTimedOut &&
        is_documented(cell, fault)) {
      return fault;
    }
    // One wrong number causes no other fault, so a documented one must not hide any.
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
  result.counts.failed_runs = 1;
  // A forked rank has no such import to do, and both kinds must get the same verdict.
  if (cell.target->traits.is_isolated && is_importing_torch(fault.failure)) {
    return conclude(result, Verdict::kError,
                    "the time ran out while torch was being imported; give it a longer timeout");
  }
  // An exception names its cause. A hang may have any.
  const bool is_in_doubt =
      fault.outcome == Outcome::kTimedOut &&
      (!observation.full_disk.empty() || was_killed_for_memory(observation, fault));
  if (is_documented(cell, fault) && !is_in_doubt) return conclude(result, Verdict::kReproduced, "");
  const std::string got = fault.failure.summary() + ranks_that_left(observation, fault);
  if (was_killed_for_memory(observation, fault)) {
    const double peak = observation.ranks.at(fault.failure.rank.value_or(0)).process.peak_bytes;
    return conclude(result, Verdict::kError,
                    fmt::format("out of memory: the kernel killed rank {} or a process of its, at "
                                "{:.0f} MB; lower --jobs, or give the machine more\ngot {}",
                                fault.failure.rank.value_or(0), peak / 1e6, got));
  }
  if (!observation.full_disk.empty()) {
    return conclude(
        result, Verdict::kError,
        fmt::format("the disk that holds {} is full\ngot {}", observation.full_disk, got));
  }
  if (is_the_machines_fault(cell, fault)) {
    return conclude(result, Verdict::kError,
                    fmt::format("the machine failed rank {} of the case: {}",
                                fault.failure.rank.value_or(0), got));
  }
  if (!observation.path_unfit_for_inductor.empty() && is_from_inductors_compiler(fault)) {
    return conclude(result, Verdict::kError,
                    "Inductor cannot compile where a path has a space or a quote; move " +
                        observation.path_unfit_for_inductor);
  }
  if (cell.expected.empty()) {
    return conclude(result, Verdict::kRegressed, "expected a pass\ngot " + got);
  }
  return conclude(
      result, Verdict::kDifferentFailure,
      fmt::format("expected {}\ngot {}", join(result.judgement.expected, ", or "), got));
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
  for (int rank = 0; const RankReport& report : observation.ranks) {
    result.usage.cpu_seconds += report.channel.cpu_seconds;
    result.usage.peak_bytes += report.process.peak_bytes;
    append(result.provenance.inputs.files, report.channel.files);
    result.reported.checks += static_cast<int>(report.channel.checks.size());
    for (const std::string& test : report.channel.skipped_tests)
      add_once(result.reported.skipped_tests, test);
    for (const std::string& name : report.channel.benchmarks)
      add_once(result.reported.benchmarks, name);
    for (Record record : report.channel.records) {
      record.rank = rank;
      result.reported.records.push_back(record);
    }
    ++rank;
  }
  if (const std::string why = invalid_because(cell, observation); !why.empty()) {
    return conclude(result, Verdict::kError, why);
  }
  if (!observation.ranks.empty() &&
      std::all_of(observation.ranks.begin(), observation.ranks.end(), only_skipped_tests)) {
    return conclude(result, Verdict::kSkipped, "every test was skipped");
  }
  if (const std::vector<Fault> faults = faults_in(observation); !faults.empty()) {
    return judge_failure(cell, observation, deciding_fault(cell, faults), result);
  }

  // A pass needs evidence, not just the absence of a fault.
  const auto finished = [](const RankReport& report) {
    return report.process.exit && report.process.exit->ok();
  };
  if (std::count_if(observation.ranks.begin(), observation.ranks.end(), finished) != cell.ranks) {
    return conclude(result, Verdict::kError, "not every rank finished, and none said why");
  }
  result.judgement.outcome = Outcome::kPassed;
  if (!cell.expected.empty()) {
    return conclude(
        result, Verdict::kNotReproduced,
        fmt::format("expected {}\nit passed: if torch has fixed this, the workaround may go",
                    join(result.judgement.expected, ", or ")));
  }
  if (judge_options.require_checks && result.reported.checks == 0) {
    return conclude(result, Verdict::kError, "it passed without making a check");
  }
  return conclude(result, Verdict::kPassed, "");
}

}  // namespace

Result judge(const Cell& cell, const Observation& observation, JudgeOptions judge_options) {
  Result result = judge_as_seen(cell, observation, judge_options);
  // An unexpected failure may be why it never got there, and is worth more than that.
  const bool failed_unexpectedly =
      result.judgement.failure && result.judgement.verdict != Verdict::kReproduced;
  if (!result.judgement.outcome || failed_unexpectedly || !left_its_gpus_unused(cell, observation))
    return result;
  return conclude(result, cell.gpus->required ? Verdict::kError : Verdict::kSkipped,
                  R"(it was not seen to use a GPU; take its device from torchrepro.device())");
}

}  // namespace torchrepro
