#include "bench/turns.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace torchrepro {
namespace {

// A turn is short, so that the machine's speed changes little between the two sides' turns.
constexpr double kTurnSeconds = 0.01;
constexpr double kMinStepSeconds = 1e-12;  // A step time of zero would give no ratio.

bool take_turn(const std::string& request, int64_t steps, BenchmarkServer& server, Round& round) {
  std::optional<BenchmarkServer::Answer> answer = server.ask(request);
  if (!answer) return false;
  // Only a training loop reports the time that it spent starting and compiling.
  const double seconds = (*answer)["seconds"] - (*answer)["seconds_compiling"];
  round.turns.push_back(std::max(seconds / static_cast<double>(steps), kMinStepSeconds));
  round.startup_seconds = (*answer)["startup"];
  round.compile_seconds = (*answer)["compile_seconds"];
  round.compiles = (*answer)["compiles"];
  round.recompiles = (*answer)["recompiles"];
  return true;
}

bool finish_round(const Numbers& compiling, BenchmarkServer& server, Round& round) {
  std::optional<BenchmarkServer::Answer> answer = server.ask("memory");
  if (!answer) return false;
  round.memory = (*answer)["memory"];
  round.retained = (*answer)["retained"];
  round.peak = (*answer)["peak"];
  round.device_memory = (*answer)["device_memory"];
  for (const double seconds : compiling)
    round.compile_seconds += std::max(0.0, seconds - median(round.turns));
  return true;
}

// If all turns were equally long, work that recurs every few steps could always fall on the
// untimed ones. The total stays that of equal turns.
std::vector<int64_t> lengths_of_turns(const StepPlan& plan, std::mt19937& random) {
  std::vector<int64_t> lengths(plan.turns_per_round(), plan.steps_per_turn());
  if (plan.untimed_steps_per_turn() == 0) return lengths;
  for (size_t i = 0; i + 2 < lengths.size(); i += 3) {
    --lengths[i];
    ++lengths[i + 1];
  }
  std::ranges::shuffle(lengths, random);
  return lengths;
}

}  // namespace

// The request names the harness's core, which is probably free since the harness just woke on it.
std::string timing_request(int64_t steps, int64_t untimed) {
  return fmt::format("time {} {} {}", steps, untimed, sched_getcpu());
}

std::optional<Numbers> warm_up(const StepPlan& plan, BenchmarkServer& server) {
  std::optional<BenchmarkServer::Answer> answer = server.ask(timing_request(0));
  if (!answer) return std::nullopt;
  Numbers compiling;
  double compiles = (*answer)["compiles"];
  for (int step = 0; step < plan.warm_up_steps; ++step) {
    if (answer = server.ask(timing_request(1)); !answer) return std::nullopt;
    if ((*answer)["compiles"] > compiles) compiling.push_back((*answer)["seconds"]);
    compiles = (*answer)["compiles"];
  }
  return server.ask("mark") ? std::optional(compiling) : std::nullopt;
}

int64_t StepPlan::steps_per_turn() const {
  const int64_t wanted = std::llround(std::clamp(kTurnSeconds / step_seconds, 1.0, 1e9));
  if (timed != Timed::kSteps) return wanted;
  if (workers > 0) {
    const int64_t room =
        (loop_steps - warm_up_steps) / kFewestTurns * kStepsForAWorker / (kStepsForAWorker + 1);
    return std::max<int64_t>(1,
                             std::min(room, std::max(wanted, int64_t{kStepsForAWorker} * workers)));
  }
  return std::clamp<int64_t>(((loop_steps - warm_up_steps) / (2L * kFewestTurns)) - 1, 1, wanted);
}

// An untimed step refills the CPU caches after the other side's turn. Long steps need none.
// With workers, the untimed steps use up what those fetched meanwhile.
int64_t StepPlan::untimed_steps_per_turn() const {
  if (has_pauses) return 0;  // A pause might fall on the untimed step in every round.
  if (workers > 0) return std::min<int64_t>(workers, steps_per_turn() / kStepsForAWorker);
  return steps_per_turn() > 1 ? 1 : 0;
}

int StepPlan::turns_per_round() const {
  const double turns = round_seconds / std::max(step_seconds, kTurnSeconds);
  int64_t pairs = std::lround(turns / 2);
  if (timed == Timed::kSteps) {
    const int64_t steps = steps_per_turn() + untimed_steps_per_turn();
    if (workers > 0)
      pairs = std::lround(round_seconds / step_seconds / static_cast<double>(steps) / 2);
    if (has_pauses) pairs = loop_steps;
    pairs = std::min(pairs, (loop_steps - warm_up_steps) / steps / 2);
  }
  return std::max(kFewestTurns, 2 * static_cast<int>(pairs));
}

std::optional<StepPlan> plan_steps(const std::string& benchmark, BenchmarkServer& server) {
  constexpr int kStepsAfterLastCompile = 2;
  constexpr int kMaxSteps = 64;
  StepPlan plan{.benchmark = benchmark};
  std::optional<BenchmarkServer::Answer> answer;
  double compiles = 0;
  for (int step = 1; step <= std::min(plan.warm_up_steps + kStepsAfterLastCompile, kMaxSteps);
       ++step) {
    if (answer = server.ask(timing_request(1)); !answer) return std::nullopt;
    if ((*answer)["compiles"] > compiles) plan.warm_up_steps = step;
    compiles = (*answer)["compiles"];
  }
  ++plan.warm_up_steps;  // The first step after compilation may still fill a cache.

  // Cold caches slow a single step, and noise can slow any timing. So time growing batches of
  // steps, and keep the fastest time per step.
  plan.step_seconds = std::max((*answer)["seconds"], kMinStepSeconds);
  int64_t steps = 1;
  for (int settled = 0; settled < 2 && plan.step_seconds < plan.round_seconds;) {
    const int64_t earlier = std::exchange(steps, std::min(10 * steps, plan.steps_per_turn()));
    if (steps < 2 * earlier) ++settled;
    if (answer = server.ask(timing_request(steps)); !answer) return std::nullopt;
    plan.step_seconds = std::clamp((*answer)["seconds"] / static_cast<double>(steps),
                                   kMinStepSeconds, plan.step_seconds);
  }
  return plan;
}

std::optional<Rounds> take_turns(const StepPlan& plan, const std::vector<BenchmarkServer*>& servers,
                                 std::mt19937& random) {
  std::vector<size_t> order(servers.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  std::vector<Numbers> compiling(servers.size());
  for (const size_t side : order) {
    const std::optional<Numbers> seconds = warm_up(plan, *servers[side]);
    if (!seconds) return std::nullopt;
    if (plan.timed == Timed::kMarked) compiling[side] = *seconds;
  }

  Rounds rounds(servers.size());
  for (int turn = 0; const int64_t steps : lengths_of_turns(plan, random)) {
    // Each side goes first once in every pair of turns.
    std::reverse(order.begin(), order.end());
    if (turn++ % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    const std::string request = timing_request(steps, plan.untimed_steps_per_turn());
    for (const size_t side : order) {
      if (!take_turn(request, steps, *servers[side], rounds[side])) return std::nullopt;
    }
  }
  for (const size_t side : order) {
    if (!finish_round(compiling[side], *servers[side], rounds[side])) return std::nullopt;
  }
  return rounds;
}

void limit_loop(StepPlan& plan, int64_t steps) {
  plan.loop_steps = std::min(plan.loop_steps, steps);
  plan.warm_up_steps =
      static_cast<int>(std::min<int64_t>(plan.warm_up_steps, plan.loop_steps - kFewestTurns));
}

std::vector<StepPlan> common_plans(const std::vector<std::vector<StepPlan>>& sides) {
  std::vector<StepPlan> common;
  auto from = sides.back().begin();
  for (StepPlan plan : sides.front()) {
    const auto other = std::find_if(from, sides.back().end(), [&plan](const StepPlan& each) {
      return each.benchmark == plan.benchmark;
    });
    if (other == sides.back().end()) continue;
    plan.warm_up_steps = std::max(plan.warm_up_steps, other->warm_up_steps);
    plan.step_seconds = std::max(plan.step_seconds, other->step_seconds);
    plan.round_seconds = std::max(plan.round_seconds, other->round_seconds);
    plan.workers = std::max(plan.workers, other->workers);
    plan.has_pauses = plan.has_pauses || other->has_pauses;
    if (plan.timed == Timed::kSteps) limit_loop(plan, other->loop_steps);
    common.push_back(plan);
    from = other + 1;
  }
  return common;
}

}  // namespace torchrepro
