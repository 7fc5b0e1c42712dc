#include "judge/root_cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>
#include <tuple>

#include "util/contains.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

bool is_transport_error(const Exception& link) {
  static const Pattern type("^Dist(Network|Store)Error$");
  static const Pattern message(
      "Connection (closed|reset) by peer|Broken pipe|gloo/transport/|Socket Timeout|"
      "Timed out waiting [0-9]+ms for|failed to pass monitoredBarrier|"
      "NCCL communicator was aborted|remote process exited|"
      "[Ff]ailed to recv, got 0 bytes");
  return type.found_in(link.type) || message.found_in(link.message);
}

std::string ending_of(const RankReport& report) {
  return "the process " + report.process.exit->describe() +
         (report.inferred.final_lines.empty() ? "" : ": " + report.inferred.final_lines);
}

Fault exception_fault(const RankReport& report, int rank, bool has_peers) {
  Chain chain = report.channel.chain;
  const Exception* own = &chain.front();
  SecondaryFailure secondary = SecondaryFailure::kNo;
  if (has_peers && mentions_lost_peer(chain)) {
    // An exception that follows the oldest transport error in the chain was raised before it, and
    // is the rank's own. That happens when a barrier in a `finally` block fails too.
    const auto behind = std::find_if(chain.rbegin(), chain.rend(), is_transport_error).base();
    secondary = behind == chain.end() ? SecondaryFailure::kYes : SecondaryFailure::kPerhaps;
    if (behind != chain.end()) own = &*behind;
    for (Exception& link : std::span(behind, chain.end())) link.handled = false;
  }
  return {.outcome = Outcome::kFailed,
          .failure = {.type = own->type,
                      .message = own->message,
                      .rank = rank,
                      .chain = chain,
                      .others = report.inferred.other_failures,
                      .other_tests = report.inferred.other_failed_tests,
                      .test = report.inferred.failed_test,
                      .ending = report.inferred.chain_is_inferred ? ending_of(report) : ""},
          .time = report.channel.raised_at,
          .secondary = secondary};
}

// Returns the fault of a rank that the harness had to stop, and that had reported no failure.
Fault hang_fault(const RankReport& report, int rank, const Observation& observation) {
  const std::string when = observation.timed_out_after
                               ? fmt::format("after {} s", *observation.timed_out_after)
                               : "after another rank had failed";
  return {.outcome = Outcome::kTimedOut,
          .failure = {.message = "still running " + when,
                      .rank = rank,
                      .stack = report.process.stack,
                      .native_stack = report.process.native_stack},
          .time = std::numeric_limits<double>::infinity(),
          // A rank that waits for a GPU keeps its core busy, so there the two cannot be told apart.
          .is_only_slow = observation.gpus.empty() &&
                          std::ranges::any_of(observation.ranks, [](const RankReport& each) {
                            return each.process.was_working;
                          })};
}

Fault check_fault(const Check& check, int rank) {
  const std::string message = check.detail.empty() ? check.name : check.name + ": " + check.detail;
  return {.outcome = Outcome::kWrongResult,
          .failure = {.type = "CheckFailed", .message = message, .rank = rank, .check = check.name},
          .time = check.time};
}

// Makes the first failed check list the rank's other failures, which it would otherwise hide.
void list_other_failures(const RankReport& report, std::span<Fault> faults) {
  constexpr size_t kMostListed = 100;
  Failure& first = faults.front().failure;
  const auto list = [&first](const Chain& chain, const std::string& name) {
    if (first.others.size() >= kMostListed || contains(first.other_tests, name)) return;
    first.others.push_back(chain);
    first.other_tests.push_back(name);
  };
  for (const Raised& each : report.channel.raised) {
    if (each.test.empty()) continue;
    if (first.test.empty() && each.chain.front().message == first.message) {
      first.test = each.test;
    } else {
      list(each.chain, each.test);
    }
  }
  if (!first.test.empty() || !first.others.empty()) return;
  for (const Fault& later : faults.subspan(1)) {
    const Failure& failure = later.failure;
    if (failure.check == first.check) continue;
    list(failure.chain.empty() ? Chain{{.type = failure.type, .message = failure.message}}
                               : failure.chain,
         failure.check);
  }
}

void add_faults_of(const RankReport& report, int rank, bool has_peers, std::vector<Fault>& faults) {
  const size_t before = faults.size();
  for (const Check& check : report.channel.checks) {
    if (!check.ok) faults.push_back(check_fault(check, rank));
  }
  const bool failed_a_check = faults.size() > before;
  if (!report.channel.chain.empty()) faults.push_back(exception_fault(report, rank, has_peers));
  if (failed_a_check) list_other_failures(report, std::span(faults).subspan(before));
  const bool succeeded = report.process.exit && report.process.exit->ok();
  if (succeeded && faults.size() == before && !report.channel.suites.failure.empty()) {
    faults.push_back(
        {.failure = {.message = report.channel.suites.failure + ", though the exit status was 0",
                     .rank = rank},
         .time = report.process.exited_at});
  }
  // Once a rank has reported its failure, its exit status adds nothing.
  if (!report.process.exit || succeeded || report.channel.reported_failure) return;
  const bool crashed = report.process.exit->signal != 0;
  if (report.process.exit->code == 1 && faults.size() > before) return;  // GoogleTest exits so.
  faults.push_back({.outcome = crashed ? Outcome::kCrashed : Outcome::kFailed,
                    .failure = {.message = ending_of(report),
                                .rank = rank,
                                .signal = crashed ? signal_name(report.process.exit->signal) : "",
                                .last_output = report.process.output_before_crash,
                                .stack = report.process.stack,
                                .native_stack = report.process.native_stack},
                    .time = report.process.exited_at});
}

}  // namespace

bool mentions_lost_peer(const Chain& chain) {
  return std::ranges::any_of(chain, is_transport_error);
}

bool is_importing_torch(const Failure& failure) {
  static const Pattern torch_file(R"(/torch/__init__\.py$|-packages/torch/)");
  return failure.signal.empty() && std::ranges::any_of(failure.stack, [](const Frame& frame) {
           return frame.function == "<module>" && torch_file.found_in(frame.file);
         });
}

std::vector<Fault> faults_in(const Observation& observation) {
  if (observation.build_failure) {
    return {{.outcome = Outcome::kBuildFailed, .failure = {.message = *observation.build_failure}}};
  }
  std::vector<Fault> faults;
  for (int rank = 0; const RankReport& report : observation.ranks) {
    add_faults_of(report, rank, observation.ranks.size() > 1, faults);
    if (!report.process.exit && !report.channel.reported_failure && !observation.was_cut_short)
      faults.push_back(hang_fault(report, rank, observation));
    ++rank;
  }
  // Peers often exit before the rank that failed, so faults are ordered by when they were raised. A
  // rank that hangs is to blame only if the other ranks' only fault is a lost peer.
  std::ranges::stable_sort(faults, {}, [](const Fault& fault) {
    return std::tuple(fault.secondary == SecondaryFailure::kYes,
                      fault.outcome == Outcome::kTimedOut, fault.secondary, fault.time);
  });
  return faults;
}

}  // namespace torchrepro
