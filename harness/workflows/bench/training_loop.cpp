#include "bench/training_loop.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace torchrepro {

std::optional<StepPlan> plan_training_loop(const std::string& benchmark, BenchmarkServer& server,
                                           std::optional<double> round_seconds) {
  constexpr double kLeastSeconds =
      3;  // A program that ends within this time gets to make its checks.
  constexpr int kMostSteps = 100'000;
  constexpr int kMostCompilingSteps = 64;
  std::optional<BenchmarkServer::Answer> answer = server.ask(timing_request(0));
  if (!answer) return std::nullopt;
  StepPlan plan{.benchmark = benchmark, .timed = Timed::kSteps};
  // Each round pays for the start-up, so a program that starts slowly gets longer rounds.
  plan.round_seconds =
      round_seconds.value_or(std::clamp((*answer)["startup"] / 4, plan.round_seconds, 5.0));

  Numbers steps;
  double left = std::max(kLeastSeconds, 1.5 * plan.round_seconds);
  while (steps.size() < kMostSteps &&
         (left > 0 || std::ssize(steps) < plan.warm_up_steps + kFewestTurns)) {
    const double compiles = (*answer)["compiles"];
    if (answer = server.ask(timing_request(1)); !answer) break;
    left -= steps.emplace_back((*answer)["seconds"] - (*answer)["seconds_compiling"]);
    // The first step after a compilation may still fill a cache.
    if ((*answer)["compiles"] > compiles && steps.size() <= kMostCompilingSteps)
      plan.warm_up_steps = static_cast<int>(steps.size()) + 1;
  }
  if (steps.size() < kFewestTurns) return std::nullopt;
  plan.step_seconds = std::max(median(steps), 1e-9);
  plan.loop_steps = std::ssize(steps);
  limit_loop(plan, plan.loop_steps);
  return plan;
}

std::string describe_timed_steps(const StepPlan& plan) {
  const int64_t before = 1 + plan.warm_up_steps;
  const int64_t steps =
      plan.turns_per_round() * (plan.steps_per_turn() + plan.untimed_steps_per_turn());
  return fmt::format(
      "Its steps were found from its optimiser's updates. Each round times steps {} to {}, without "
      "start-up and compilation, and then stops the program.",
      before + 1, before + steps);
}

}  // namespace torchrepro
