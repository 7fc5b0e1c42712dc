#include "execute/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <limits>

#include "judge/root_cause.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

using RankGroups = std::vector<RankGroup*>;

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kActivitySeconds = 1;  // Ranks are watched for this long before their timeout.

// Returns how long the other ranks may keep running, given what this rank has reported.
double grace_period(const RankReport& report, const Timeouts& timeouts) {
  if (!report.channel.unforkable.empty()) return 0;
  if (!report.channel.reported_failure && (!report.process.exit || report.process.exit->ok()))
    return kNever;
  // A rank that has run all its tests leaves the others to finish theirs.
  if (timeouts.is_for_each_test && !report.channel.test_runs.empty() &&
      report.channel.suites.unfinished == 0 && !report.channel.reported_failure)
    return kNever;
  if (mentions_lost_peer(report.channel.chain)) return timeouts.after_lost_peer;
  const bool only_checks_failed =
      report.channel.chain.empty() && report.channel.fixture_error.empty() &&
      std::any_of(report.channel.checks.begin(), report.channel.checks.end(),
                  [](const Check& check) { return !check.ok; });
  return only_checks_failed && timeouts.waits_for_every_check ? kNever : timeouts.after_fault;
}

enum class Ending : std::uint8_t { kByThemselves, kTimedOut, kCutShort };

Ending wait_for(const RankGroups& groups, double began, const Timeouts& timeouts) {
  double give_up_at = kNever;
  while (true) {
    const double now = monotonic_seconds();
    // The request is read before the events, so that none of the events before it is missed.
    const bool is_cut_short = timeouts.cut_short.stop_requested();
    std::vector<const RankReport*> reports;
    std::vector<const Child*> running_here;
    for (RankGroup* group : groups) {
      append(reports, group->poll());
      append(running_here, group->running_here());
    }
    bool all_ended = true;
    for (const RankReport* report : reports) {
      if (timeouts.is_for_each_test) began = std::max(began, report->channel.last_test_event);
      all_ended = all_ended && report->process.exit;
      give_up_at = std::min(give_up_at, now + grace_period(*report, timeouts));
    }
    if (all_ended || now >= give_up_at) return Ending::kByThemselves;
    if (is_cut_short) return Ending::kCutShort;
    const double left =
        timeouts.timeout - (timeouts.time_used ? timeouts.time_used() : now - began);
    if (left < kActivitySeconds) std::ranges::for_each(groups, &RankGroup::sample_activity);
    if (left <= 0) return Ending::kTimedOut;
    Child::pause_for(running_here);
  }
}

void signal_all(const RankGroups& groups, int signal_number) {
  for (RankGroup* group : groups) group->signal_all(signal_number);
}

void wait_until_each(const RankGroups& groups, double seconds, bool (RankGroup::*condition)()) {
  const double deadline = monotonic_seconds() + seconds;
  while (!std::ranges::all_of(groups, condition) && monotonic_seconds() < deadline) pause_briefly();
}

// Stops the ranks. Their events are not read from here on, because the harness would have caused
// them.
void stop(const RankGroups& groups, const Timeouts& timeouts) {
  if (std::ranges::all_of(groups, &RankGroup::have_ended)) return;
  // Freeze every rank first. A rank that SIGURG wakes could otherwise unblock another before that
  // one has written its stack.
  signal_all(groups, SIGSTOP);
  signal_all(groups, SIGURG);
  pause_briefly();
  signal_all(groups, SIGCONT);
  wait_until_each(groups, timeouts.for_stacks, &RankGroup::have_written_stacks);
  signal_all(groups, SIGTERM);
  wait_until_each(groups, timeouts.after_sigterm, &RankGroup::have_ended);
}

}  // namespace

fs::path rank_log(const fs::path& folder, int rank) {
  return folder / fmt::format("rank{}.log", rank);
}

fs::path output_file(const fs::path& log) { return fs::path(log).replace_extension(".stdout"); }

Observation watch_ranks(const RankGroups& groups, double began, const Timeouts& timeouts) {
  Observation observation;
  const Ending ending = wait_for(groups, began, timeouts);
  if (ending == Ending::kTimedOut) observation.timed_out_after = timeouts.timeout;
  observation.was_cut_short = ending == Ending::kCutShort;
  observation.seconds = monotonic_seconds() - began;
  if (!observation.was_cut_short) stop(groups, timeouts);
  for (RankGroup* group : groups) group->add_final_reports(observation);
  return observation;
}

}  // namespace torchrepro
