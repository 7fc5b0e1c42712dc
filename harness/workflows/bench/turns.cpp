#include "bench/turns.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "types/probe_counts.hpp"

namespace torchrepro {
namespace {

// Short, so that both sides of a turn meet the machine in one state.
constexpr double kTurnSeconds = 0.01;
constexpr double kLeastSeconds = 1e-12;  // of a step; a ratio needs more than none

// The harness was just woken on this core, so it is likely to be a free one.
std::string order_for(int64_t steps, int64_t untimed = 0) {
  return fmt::format("time {} {} {}", steps, untimed, sched_getcpu());
}

// The seconds of each step in which something was compiled.
std::optional<Numbers> warm_up(const StepPlan& step_plan, BenchmarkServer& server) {
  std::optional<BenchmarkServer::Answer> answer = server.ask(order_for(0));
  if (!answer) return std::nullopt;
  Numbers compiling;
  double compiles = (*answer)["compiles"];
  for (int step = 0; step < step_plan.warm_up_steps; ++step) {
    if (answer = server.ask(order_for(1)); !answer) return std::nullopt;
    if ((*answer)["compiles"] > compiles) compiling.push_back((*answer)["seconds"]);
    compiles = (*answer)["compiles"];
  }
  return server.ask("mark") ? std::optional(compiling) : std::nullopt;
}

bool take_turn(const std::string& order, int64_t steps, BenchmarkServer& server, Round& round) {
  std::optional<BenchmarkServer::Answer> answer = server.ask(order);
  if (!answer) return false;
  round.turns.push_back(std::max((*answer)["seconds"] / static_cast<double>(steps), kLeastSeconds));
  round.compiles = (*answer)["compiles"];
  round.recompiles = (*answer)["recompiles"];
  return true;
}

bool close_round(const Numbers& compiling, BenchmarkServer& server, Round& round) {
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

}  // namespace

int64_t StepPlan::steps_a_turn() const {
  return std::llround(std::clamp(kTurnSeconds / step_seconds, 1.0, 1e9));
}

int StepPlan::turns_a_round() const {
  const double turns = round_seconds / std::max(step_seconds, kTurnSeconds);
  return 2 * static_cast<int>(std::max(2L, std::lround(turns / 2)));
}

std::optional<StepPlan> plan_steps(const std::string& benchmark, BenchmarkServer& server) {
  constexpr int kCalmSteps = 2;
  constexpr int kMostSteps = 64;
  StepPlan step_plan{.benchmark = benchmark};
  std::optional<BenchmarkServer::Answer> answer;
  double compiles = 0;
  for (int step = 1; step <= std::min(step_plan.warm_up_steps + kCalmSteps, kMostSteps); ++step) {
    if (answer = server.ask(order_for(1)); !answer) return std::nullopt;
    if ((*answer)["compiles"] > compiles) step_plan.warm_up_steps = step;
    compiles = (*answer)["compiles"];
  }
  ++step_plan.warm_up_steps;  // the first steady step may still fill a cache

  // A lone step is slowed by cold caches, and any one timing may be by the machine.
  step_plan.step_seconds = std::max((*answer)["seconds"], kLeastSeconds);
  int64_t steps = 1;
  for (int calm = 0; calm < 2 && step_plan.step_seconds < step_plan.round_seconds;) {
    const int64_t earlier = std::exchange(steps, std::min(10 * steps, step_plan.steps_a_turn()));
    if (steps < 2 * earlier) ++calm;
    if (answer = server.ask(order_for(steps)); !answer) return std::nullopt;
    step_plan.step_seconds = std::clamp((*answer)["seconds"] / static_cast<double>(steps),
                                        kLeastSeconds, step_plan.step_seconds);
  }
  return step_plan;
}

std::optional<Rounds> take_turns(const StepPlan& step_plan,
                                 const std::vector<BenchmarkServer*>& servers,
                                 std::mt19937& random) {
  std::vector<size_t> order(servers.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  std::vector<Numbers> compiling(servers.size());
  for (const size_t side : order) {
    const std::optional<Numbers> seconds = warm_up(step_plan, *servers[side]);
    if (!seconds) return std::nullopt;
    compiling[side] = *seconds;
  }

  Rounds rounds(servers.size());
  const int64_t steps = step_plan.steps_a_turn();
  for (int turn = 0; turn < step_plan.turns_a_round(); ++turn) {
    // In each two turns, each side goes first once.
    std::reverse(order.begin(), order.end());
    if (turn % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    // The other side has emptied the caches. A long step hardly notices.
    const std::string command = order_for(steps, steps > 1 ? 1 : 0);
    for (const size_t side : order) {
      if (!take_turn(command, steps, *servers[side], rounds[side])) return std::nullopt;
    }
  }
  for (const size_t side : order) {
    if (!close_round(compiling[side], *servers[side], rounds[side])) return std::nullopt;
  }
  return rounds;
}

std::vector<StepPlan> common_plans(const std::vector<std::vector<StepPlan>>& sides) {
  std::vector<StepPlan> common;
  auto from = sides.back().begin();
  for (StepPlan step_plan : sides.front()) {
    const auto other = std::find_if(from, sides.back().end(), [&step_plan](const StepPlan& each) {
      return each.benchmark == step_plan.benchmark;
    });
    if (other == sides.back().end()) continue;
    step_plan.warm_up_steps = std::max(step_plan.warm_up_steps, other->warm_up_steps);
    step_plan.step_seconds = std::max(step_plan.step_seconds, other->step_seconds);
    common.push_back(step_plan);
    from = other + 1;
  }
  return common;
}

}  // namespace torchrepro
