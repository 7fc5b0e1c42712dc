#include "execute/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <limits>

#include "execute/events.hpp"
#include "execute/evidence.hpp"
#include "execute/streams.hpp"
#include "judge/root_cause.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

class Rank {
 public:
  Rank(const Command& command, const fs::path& folder, int rank, Listening listening)
      : listening_(listening),
        log_(rank_log(folder, rank)),
        streams_(log_, listening.plain || listening.keeps_output),
        channel_(fs::path(log_).replace_extension(".events")),
        stack_(fs::path(log_).replace_extension(".stack")),
        child_(with_channel(command), streams_.output(), streams_.errors()) {}

  // In this order, so that everything that a rank said is in by the time that it counts as ended.
  void look() {
    if (report_.exit) return;
    report_.exit = child_.poll();
    report_.exited_at = monotonic_seconds();
    read_bytes_ += read_events(read_file(channel_, read_bytes_), report_);
    streams_.copy_to_log();
  }

  [[nodiscard]] bool running() const { return !report_.exit; }

  // How long its peers may go on, now that it has failed.
  [[nodiscard]] double grace(const Patience& patience) const {
    if (!report_.gave_up && (!report_.exit || report_.exit->ok())) return kNever;
    if (mentions_lost_peer(report_.chain)) return patience.after_lost_peer;
    const bool only_checks_failed = report_.chain.empty() && report_.fixture_error.empty() &&
                                    std::any_of(report_.checks.begin(), report_.checks.end(),
                                                [](const Check& check) { return !check.ok; });
    return only_checks_failed && patience.hears_every_check ? kNever : patience.after_fault;
  }

  void freeze() { child_.signal_group(SIGSTOP); }

  // The fixtures answer SIGTERM by writing their stack. Nothing said from here on is read: it
  // would be the harness's doing.
  void stop_within(double seconds) {
    child_.signal_group(SIGTERM);
    child_.signal_group(SIGCONT);
    const double deadline = monotonic_seconds() + seconds;
    while (!child_.poll() && monotonic_seconds() < deadline) pause_briefly();
  }

  RankReport final_report() {
    report_.stack = read_stack(read_tail(stack_, 1U << 20U));
    streams_.copy_to_log();
    report_.last_output = last_lines(read_tail(log_, 4096), 8);
    if (listening_.plain) {
      add_evidence(report_, read_tail(streams_.errors(), 1U << 20U),
                   read_tail(streams_.output(), 1U << 20U));
    }
    streams_.remove(listening_.keeps_output);
    fs::remove(stack_);
    return report_;
  }

 private:
  [[nodiscard]] Command with_channel(Command command) const {
    write_file(channel_, "");
    command.variables["TORCHREPRO_CHANNEL"] = channel_;
    command.variables["TORCHREPRO_STACK"] = stack_;
    return command;
  }

  Listening listening_;
  fs::path log_;
  Streams streams_;
  fs::path channel_;
  fs::path stack_;
  Child child_;
  size_t read_bytes_ = 0;
  RankReport report_;
};

// True if the timeout ended the wait.
bool wait_for(std::deque<Rank>& ranks, double deadline, const Patience& patience) {
  double give_up_at = kNever;
  while (true) {
    const double now = monotonic_seconds();
    bool any_running = false;
    for (Rank& rank : ranks) {
      rank.look();
      any_running = any_running || rank.running();
      give_up_at = std::min(give_up_at, now + rank.grace(patience));
    }
    if (!any_running || now >= give_up_at) return false;
    if (now >= deadline) return true;
    pause_briefly();
  }
}

}  // namespace

fs::path rank_log(const fs::path& folder, int rank) {
  return folder / fmt::format("rank{}.log", rank);
}

Observation run_ranks(const std::vector<Command>& commands, const fs::path& folder,
                      Patience patience, Listening listening) {
  const double start = monotonic_seconds();
  std::deque<Rank> ranks;
  for (const Command& command : commands) {
    ranks.emplace_back(command, folder, static_cast<int>(ranks.size()), listening);
  }
  Observation observation;
  if (wait_for(ranks, start + patience.timeout, patience))
    observation.timed_out_after = patience.timeout;
  observation.seconds = monotonic_seconds() - start;

  // Frozen first, or one rank's death would wake the others from the very wait that is to be shown.
  for (Rank& rank : ranks) rank.freeze();
  for (Rank& rank : ranks) {
    rank.stop_within(patience.after_sigterm);
    observation.ranks.push_back(rank.final_report());
  }
  return observation;
}

}  // namespace torchrepro
