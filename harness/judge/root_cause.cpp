#include "judge/root_cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "util/pattern.hpp"

namespace torchrepro {
namespace {

void add_faults_of(const RankReport& report, int rank, bool has_peers, std::vector<Fault>& faults) {
  const size_t before = faults.size();
  for (const Check& check : report.checks) {
    if (check.ok) continue;
    const std::string message =
        check.detail.empty() ? check.name : check.name + ": " + check.detail;
    faults.push_back(
        {.outcome = Outcome::kWrongResult,
         .failure = {.type = "CheckFailed", .message = message, .rank = rank, .check = check.name},
         .time = check.time});
  }
  if (!report.chain.empty()) {
    const Exception& last = report.chain.front();
    faults.push_back({.outcome = Outcome::kFailed,
                      .failure = {.type = last.type,
                                  .message = last.message,
                                  .rank = rank,
                                  .chain = report.chain},
                      .time = report.raised_at,
                      .lost_a_peer = has_peers && is_transport_error(report.chain)});
  }
  // Once a rank has said why it is giving up, how its process then ends adds nothing.
  if (!report.exit || report.exit->ok() || report.gave_up) return;
  const bool crashed = report.exit->signal != 0;
  if (!crashed && faults.size() > before) return;
  faults.push_back({.outcome = crashed ? Outcome::kCrashed : Outcome::kFailed,
                    .failure = {.message = "the process " + report.exit->describe(),
                                .rank = rank,
                                .signal = crashed ? signal_name(report.exit->signal) : ""},
                    .time = report.exited_at});
}

}  // namespace

bool is_transport_error(const Chain& chain) {
  static const Pattern type("^Dist(Network|Store)Error$");
  static const Pattern message(
      "Connection (closed|reset) by peer|Broken pipe|gloo/transport/|Socket Timeout|"
      "Timed out waiting [0-9]+ms for|failed to pass monitoredBarrier|"
      "NCCL communicator was aborted|remote process exited|"
      "[Ff]ailed to recv, got 0 bytes");
  return std::any_of(chain.begin(), chain.end(), [](const Exception& link) {
    return type.found_in(link.type) || message.found_in(link.message);
  });
}

std::vector<Fault> faults_in(const Observation& observation) {
  if (observation.build_failure) {
    return {{.outcome = Outcome::kBuildFailed, .failure = {.message = *observation.build_failure}}};
  }
  std::vector<Fault> faults;
  for (int rank = 0; const RankReport& report : observation.ranks) {
    add_faults_of(report, rank, observation.ranks.size() > 1, faults);
    if (observation.timed_out_after && !report.exit && !report.gave_up) {
      faults.push_back({.outcome = Outcome::kTimedOut,
                        .failure = {.message = fmt::format("still running after {} s",
                                                           *observation.timed_out_after),
                                    .rank = rank,
                                    .stack = report.stack},
                        .time = std::numeric_limits<double>::infinity()});
    }
    ++rank;
  }
  // Peers often exit before the rank that failed, so order by when each raised.
  std::stable_sort(faults.begin(), faults.end(), [](const Fault& a, const Fault& b) {
    return std::tie(a.lost_a_peer, a.time) < std::tie(b.lost_a_peer, b.time);
  });
  return faults;
}

}  // namespace torchrepro
