#include "bench/training_loop.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace torchrepro {
namespace {

// An evaluation or a checkpoint between two steps looks like this.
bool has_long_pauses(const Numbers& steps) {
  const double typical = median(steps);
  return mean(steps) > 1.1 * typical && std::ranges::max(steps) > std::max(5 * typical, 0.2);
}

}  // namespace

std::optional<StepPlan> plan_training_loop(const std::string& benchmark, BenchmarkServer& server,
                                           std::optional<double> round_seconds) {
  // A program that ends within this time gets to make its checks.
  constexpr double kLeastSeconds = 3;
  constexpr double kMostSecondsForWorkers = 30;
  constexpr int kMostSteps = 100'000;
  constexpr int kMostCompilingSteps = 64;
  std::optional<BenchmarkServer::Answer> answer = server.ask(timing_request(0));
  if (!answer) return std::nullopt;
  StepPlan plan{.benchmark = benchmark, .timed = Timed::kSteps};
  // Each round pays for the start-up, so a program that starts slowly gets longer rounds.
  plan.round_seconds =
      round_seconds.value_or(std::clamp((*answer)["startup"] / 4, plan.round_seconds, 5.0));

  Numbers steps;
  double spent = 0;
  double waited = 0;
  double workers = 0;
  const auto wants_more = [&] {
    // A worker's wait for a disk goes on while its side is stopped, so short turns would hide it.
    plan.workers = waited > 0.1 * spent ? static_cast<int>(workers) : 0;
    const int64_t steady = std::ssize(steps) - plan.warm_up_steps;
    const int64_t for_workers = int64_t{kFewestTurns} * (kStepsForAWorker + 1) * plan.workers;
    return steady < kFewestTurns || spent < std::max(kLeastSeconds, 1.5 * plan.round_seconds) ||
           (steady < for_workers && spent < kMostSecondsForWorkers);
  };
  while (steps.size() < kMostSteps && wants_more()) {
    const double compiles = (*answer)["compiles"];
    if (answer = server.ask(timing_request(1)); !answer) break;
    spent += steps.emplace_back((*answer)["seconds"] - (*answer)["seconds_compiling"]);
    waited += std::max(0.0, steps.back() - (*answer)["seconds_busy"]);
    workers = std::max(workers, (*answer)["workers"]);
    // The first step after a compilation may still fill a cache.
    if ((*answer)["compiles"] > compiles && steps.size() <= kMostCompilingSteps)
      plan.warm_up_steps = static_cast<int>(steps.size()) + 1;
  }
  if (steps.size() < kFewestTurns) return std::nullopt;
  plan.step_seconds = std::max(median(steps), 1e-9);
  plan.loop_steps = std::ssize(steps);
  limit_loop(plan, plan.loop_steps);
  plan.has_pauses = has_long_pauses({steps.begin() + plan.warm_up_steps, steps.end()});
  return plan;
}

std::string describe_timed_steps(const StepPlan& plan) {
  const int64_t before = 1 + plan.warm_up_steps;
  const int64_t steps =
      plan.turns_per_round() * (plan.steps_per_turn() + plan.untimed_steps_per_turn());
  return fmt::format(
      "Its steps were found from its optimiser's updates. Each round samples steps {} to {}, "
      "without start-up and compilation, and then stops the program. Later work is not timed; for "
      "that, raise --round-seconds or use --time process.",
      before + 1, before + steps);
}

}  // namespace torchrepro
