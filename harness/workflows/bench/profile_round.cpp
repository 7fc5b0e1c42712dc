#include "bench/profile_round.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/whole_process.hpp"
#include "compare/slowdown_sources.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

using Profiles = std::vector<Profile>;  // There is one for each side.

// The profiler keeps every call in memory until the process ends.
constexpr double kLongestProfiledProcess = 20;

void add_events(const Json& found, std::map<std::string, CompilerEvents>& events) {
  for (const auto& [place, each] : found.items()) {
    if (const int count = each.at("count"); count > events[place].count)
      events[place] = {.count = count, .reason = redacted(each.at("reason").get<std::string>())};
  }
}

Profile profile_of(const std::vector<Json>& ranks, int64_t slice, int64_t steps) {
  const auto per_step = [steps](const Json& total) {
    return total.get<double>() / static_cast<double>(steps);
  };
  Profile profile;
  bool has_operators = false;
  for (const Json& rank : ranks) {
    if (!rank.contains("problem")) continue;  // A C++ rank has no profile.
    if (profile.problem.empty()) profile.problem = redacted(rank.at("problem").get<std::string>());
    profile.seconds = std::max(profile.seconds, per_step(rank.at("slice_seconds").at(slice)));
    has_operators = has_operators || rank.contains("operators");
    const Json operators =
        rank.contains("operators") ? rank.at("operators").at(slice) : Json::object();
    for (const auto& [name, each] : operators.items()) {
      OperatorCost& cost = profile.operators[name];
      if (per_step(each.at("seconds")) >= cost.seconds)
        cost = {.seconds = per_step(each.at("seconds")), .calls = per_step(each.at("calls"))};
    }
    add_events(rank.value("graph_breaks", Json::object()), profile.graph_breaks);
    add_events(rank.value("recompiles_at", Json::object()), profile.recompiles);
  }
  if (!has_operators && profile.problem.empty()) profile.problem = "no Python reported a profile";
  return profile;
}

struct Slices {
  int64_t count = 1;
  int64_t steps = 1;  // Each slice has this many.
};

// A stall in a few steps shows only over a whole round. Otherwise fewer steps will do, which
// matters because the profiler is slow to add up its calls.
Slices slices_to_profile(const StepPlan& plan, const Comparison& comparison) {
  constexpr double kSeconds = 0.2;
  const int64_t round = plan.turns_per_round() * plan.steps_per_turn();
  if (comparison.readings.front().change != Change::kUp) return {.steps = round};
  const auto enough = static_cast<int64_t>(std::clamp(kSeconds / plan.step_seconds, 4.0, 200.0));
  const int64_t steps = std::min(round, enough);
  const int64_t count = std::min<int64_t>(steps, 7);
  return {.count = count, .steps = steps / count};
}

std::optional<Profiles> profile_steps(Sides& sides, const StepPlan& plan, const Slices& slices) {
  if (!sides.advance_to(plan.benchmark)) return std::nullopt;
  const std::vector<BenchmarkServer*> servers = sides.servers();
  for (BenchmarkServer* server : servers) {
    if (!warm_up(plan, *server)) return std::nullopt;
  }
  for (int64_t slice = 1; slice < slices.count; ++slice) {
    for (BenchmarkServer* server : servers) {
      if (!server->ask(fmt::format("profile {} more", slices.steps))) return std::nullopt;
    }
  }
  Profiles profiles;
  for (BenchmarkServer* server : servers) {
    const auto answers = server->ask_each(fmt::format("profile {} last", slices.steps));
    if (!answers) return std::nullopt;
    std::vector<Profile> each(slices.count);
    for (int64_t slice = 0; slice < slices.count; ++slice)
      each[slice] = profile_of(*answers, slice, slices.steps);
    profiles.push_back(typical_profile(each));
  }
  return profiles;
}

std::optional<Profiles> profile_processes(Sides& sides, const Comparison& comparison) {
  if (std::ranges::max(comparison.readings.front().values) > kLongestProfiledProcess) {
    const std::string why =
        fmt::format("a process that takes over {} s is not profiled", kLongestProfiledProcess);
    return Profiles(2, {.problem = why});
  }
  const auto reports = run_whole_processes(sides, {{"TORCHREPRO_PROFILE", "1"}});
  if (!reports) return std::nullopt;
  return Profiles{profile_of(reports->front(), 0, 1), profile_of(reports->back(), 0, 1)};
}

}  // namespace

std::vector<SlowdownSources> profile_slowdowns(Sides& sides, const std::vector<StepPlan>& plans,
                                               const std::vector<Comparison>& comparisons,
                                               const Variables& variables) {
  std::map<size_t, std::optional<Profiles>> slower;
  for (size_t i = 0; i < comparisons.size(); ++i) {
    if (is_slower(comparisons[i])) slower[i];
  }
  if (slower.empty()) return {};
  try {
    if (plans.front().timed == Timed::kProcess) {
      slower[0] = profile_processes(sides, comparisons.front());
    } else {
      sides.begin_round(variables);
      sides.run_together([&] {
        for (auto& [i, profiles] : slower)
          profiles = profile_steps(sides, plans[i], slices_to_profile(plans[i], comparisons[i]));
        return "";
      });
    }
  } catch (const Error&) {
    throw_if_interrupted();
  }
  std::vector<SlowdownSources> sources;
  for (const auto& [i, profiles] : slower) {
    const Profiles both =
        profiles.value_or(Profiles(2, {.problem = "the program failed under the profiler"}));
    sources.push_back(sources_of_slowdown(comparisons[i], both.front(), both.back()));
  }
  return sources;
}

}  // namespace torchrepro
