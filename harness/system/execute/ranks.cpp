#include "execute/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <limits>

#include "execute/rank.hpp"
#include "judge/root_cause.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

using Ranks = std::deque<Rank>;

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

// Waits for the ranks. Returns true if the timeout ended the wait.
bool wait_for(Ranks& ranks, double began, const Timeouts& timeouts) {
  double give_up_at = kNever;
  while (true) {
    const double now = monotonic_seconds();
    std::vector<const Child*> running;
    for (Rank& rank : ranks) {
      rank.poll();
      if (timeouts.is_for_each_test) began = std::max(began, rank.report().channel.last_test_event);
      if (!rank.report().process.exit) running.push_back(&rank.process());
      give_up_at = std::min(give_up_at, now + grace_period(rank.report(), timeouts));
    }
    if (running.empty() || now >= give_up_at) return false;
    const double left =
        timeouts.timeout - (timeouts.time_used ? timeouts.time_used() : now - began);
    if (left < kActivitySeconds) std::ranges::for_each(ranks, &Rank::sample_activity);
    if (left <= 0) return true;
    Child::pause_for(running);
  }
}

void signal_all(Ranks& ranks, int signal_number) {
  for (Rank& rank : ranks) rank.process().signal_all(signal_number);
}

template <typename Condition>
void wait_until_each(Ranks& ranks, double seconds, Condition condition) {
  const double deadline = monotonic_seconds() + seconds;
  while (!std::all_of(ranks.begin(), ranks.end(), condition) && monotonic_seconds() < deadline) {
    pause_briefly();
  }
}

// Stops the ranks. Their events are not read from here on, because the harness would have caused
// them.
void stop(Ranks& ranks, const Timeouts& timeouts) {
  const auto has_ended = [](Rank& rank) { return rank.process().poll().has_value(); };
  if (std::all_of(ranks.begin(), ranks.end(), has_ended)) return;
  // Freeze every rank first. A rank that SIGURG wakes could otherwise unblock another before that
  // one has written its stack.
  signal_all(ranks, SIGSTOP);
  signal_all(ranks, SIGURG);
  pause_briefly();
  signal_all(ranks, SIGCONT);
  wait_until_each(ranks, timeouts.for_stacks, [](Rank& rank) { return rank.has_written_stack(); });
  signal_all(ranks, SIGTERM);
  wait_until_each(ranks, timeouts.after_sigterm, has_ended);
}

}  // namespace

fs::path rank_log(const fs::path& folder, int rank) {
  return folder / fmt::format("rank{}.log", rank);
}

fs::path output_file(const fs::path& log) { return fs::path(log).replace_extension(".stdout"); }

Observation run_ranks(const std::vector<Command>& commands, const fs::path& folder,
                      Timeouts timeouts, CaptureOptions capture_options, const Starter& start) {
  const double began = monotonic_seconds();
  Ranks ranks;
  for (const Command& command : commands) {
    ranks.emplace_back(command, rank_log(folder, static_cast<int>(ranks.size())), capture_options,
                       start);
  }
  Observation observation;
  if (wait_for(ranks, began, timeouts)) observation.timed_out_after = timeouts.timeout;
  observation.seconds = monotonic_seconds() - began;
  stop(ranks, timeouts);
  for (Rank& rank : ranks) observation.ranks.push_back(rank.final_report());
  return observation;
}

}  // namespace torchrepro
