#include "compare/slowdown_sources.hpp"

#include <algorithm>

#include "stats/interval.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMostOperators = 8;
constexpr double kLeastShareOfGrowth = 0.03;

double growth_of(const OperatorGrowth& each) { return each.after.seconds - each.before.seconds; }

std::map<std::string, OperatorCost> with_the_rest(const Profile& profile) {
  std::map<std::string, OperatorCost> costs = profile.operators;
  double rest = profile.seconds;
  for (const auto& [name, cost] : costs) rest -= cost.seconds;
  costs[kOutsideOperators] = {.seconds = std::max(rest, 0.0)};
  return costs;
}

std::vector<OperatorGrowth> operators_that_grew(const Profile& first, const Profile& second) {
  std::map<std::string, OperatorCost> before = with_the_rest(first);
  std::vector<OperatorGrowth> grown;
  double total = 0;
  for (const auto& [name, cost] : with_the_rest(second)) {
    grown.push_back({.name = name, .before = before[name], .after = cost});
    total += std::max(growth_of(grown.back()), 0.0);
  }
  std::erase_if(grown, [total](const OperatorGrowth& each) {
    return growth_of(each) <= kLeastShareOfGrowth * total;
  });
  std::ranges::stable_sort(grown, std::greater<>(), growth_of);
  grown.resize(std::min(grown.size(), kMostOperators));
  return grown;
}

std::vector<NewCompilerEvents> new_events(std::map<std::string, CompilerEvents> before,
                                          const std::map<std::string, CompilerEvents>& after) {
  std::vector<NewCompilerEvents> added;
  for (const auto& [place, events] : after) {
    if (events.count > before[place].count)
      added.push_back({.place = place, .before = before[place].count, .after = events});
  }
  return added;
}

}  // namespace

bool is_slower(const Comparison& comparison) {
  return std::ranges::any_of(comparison.readings, [](const Reading& reading) {
    return reading.change == Change::kUp && reading.measure->unit != Unit::kBytes;
  });
}

Profile typical_profile(const std::vector<Profile>& profiles) {
  Profile typical = profiles.back();
  std::map<std::string, Numbers> seconds;
  std::map<std::string, double> calls;
  for (const Profile& profile : profiles) {
    if (typical.problem.empty()) typical.problem = profile.problem;
    for (const auto& [name, cost] : with_the_rest(profile)) {
      seconds[name].push_back(cost.seconds);
      calls[name] += cost.calls / static_cast<double>(profiles.size());
    }
  }
  typical.seconds = 0;
  for (auto& [name, each] : seconds) {
    each.resize(profiles.size());
    typical.seconds += median(each);
    if (name != kOutsideOperators)
      typical.operators[name] = {.seconds = median(each), .calls = calls[name]};
  }
  return typical;
}

SlowdownSources sources_of_slowdown(const Comparison& comparison, const Profile& first,
                                    const Profile& second) {
  SlowdownSources sources{.benchmark = comparison.benchmark,
                          .graph_breaks = new_events(first.graph_breaks, second.graph_breaks),
                          .recompiles = new_events(first.recompiles, second.recompiles)};
  // If only the compilation grew, the differences among the operators are noise.
  const bool step_is_slower = std::ranges::any_of(comparison.readings, [](const Reading& reading) {
    const std::string_view name = reading.measure->name;
    return reading.change == Change::kUp && (name == "time" || name == "mean_time");
  });
  if (step_is_slower || (sources.graph_breaks.empty() && sources.recompiles.empty()))
    sources.problem = first.problem.empty() ? second.problem : first.problem;
  if (step_is_slower && sources.problem.empty())
    sources.operators = operators_that_grew(first, second);
  return sources;
}

}  // namespace torchrepro
