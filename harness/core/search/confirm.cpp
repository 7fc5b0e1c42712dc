#include "search/confirm.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

Version version_of(const Result& result) {
  return Version::parse(result.key.torch).value_or(Version{});
}

std::string python_of(const Result& result) { return minor_python_of(result.environment); }

// This tries pip first, because pip has every release, and all of them for one Python.
Confirmation on_one_source(const Result& good, const Result& bad, Candidates& candidates) {
  for (const Source source : {Source::kPip, Source::kConda}) {
    const bool moves_good = bad.environment.source == name_of(source);
    if (const auto build =
            candidates.same_release_from(version_of(moves_good ? good : bad), source)) {
      return {.builds = {{.choice = *build, .expected = moves_good ? Answer::kGood : Answer::kBad}},
              .setting = name_of(source) + " builds"};
    }
  }
  return {};
}

Confirmation on_one_python(const Result& good, const Result& bad, const Strings& shared) {
  if (shared.empty()) return {};
  const Strings present = {python_of(good), python_of(bad)};
  const auto cheapest = std::ranges::find_first_of(shared, present);
  const std::string python = cheapest != shared.end() ? *cheapest : shared.front();
  Confirmation plan{.setting = "Python " + python};
  for (const auto& [side, answer] : {std::pair(&good, Answer::kGood), {&bad, Answer::kBad}}) {
    if (python_of(*side) == python) continue;
    plan.builds.push_back({.choice = {.label = side->key.torch,
                                      .source = Source::kConda,
                                      .version = version_of(*side),
                                      .python = python,
                                      .source_was_named = true,
                                      .python_is_required = true},
                           .expected = answer});
  }
  return plan;
}

}  // namespace

std::vector<Difference> differences_between(const EnvironmentFacts& good,
                                            const EnvironmentFacts& bad) {
  std::vector<Difference> differences = {
      {.name = "source", .good = good.source, .bad = bad.source}};
  for (const auto& [name, version] : good.component_versions())
    differences.push_back({.name = name, .good = version});
  for (const auto& [name, version] : bad.component_versions()) {
    const auto same = std::ranges::find(differences, name, &Difference::name);
    (same != differences.end() ? *same : differences.emplace_back(Difference{.name = name})).bad =
        version;
  }
  std::erase_if(differences, [](const Difference& each) { return each.good == each.bad; });
  return differences;
}

Confirmation plan_confirmation(
    const Result& good, const Result& bad, Candidates& candidates,
    const std::function<Strings(const Version&, const Version&)>& shared_pythons) {
  const Strings sources = {good.environment.source, bad.environment.source};
  if (version_of(good) == version_of(bad)) return {};
  if (contains(sources, "conda") && contains(sources, "pip"))
    return on_one_source(good, bad, candidates);
  if (sources != Strings{"conda", "conda"} || python_of(good) == python_of(bad)) return {};
  return on_one_python(good, bad, shared_pythons(version_of(good), version_of(bad)));
}

void conclude_confirmation(const Confirmation& plan, const std::vector<Probe>& probes,
                           BoundaryReport& boundary) {
  std::string why_unconfirmed = probes.empty() ? "they were not compared within one source" : "";
  for (size_t i = 0; i < probes.size(); ++i) {
    const Answer answer = probes[i].tally.answer();
    const std::string& torch = probes[i].result.key.torch;
    if (answer == Answer::kUnusable) {
      why_unconfirmed = fmt::format("with {}, {} is unusable", plan.setting, torch);
    } else if (answer != plan.builds[i].expected) {
      boundary.confounded = fmt::format(
          "with {}, {} is {} and not {}. The build makes a difference, so a change in torch may "
          "not be the cause.",
          plan.setting, torch, name_of(answer), name_of(plan.builds[i].expected));
      return;
    }
  }
  const std::string& good = boundary.last_good.result.environment.source;
  const std::string& bad = boundary.first_bad.result.environment.source;
  if (why_unconfirmed.empty()) {
    boundary.confirmed = "with " + plan.setting + " on both sides";
  } else if (good != bad) {
    boundary.confounded =
        fmt::format("the two builds come from different sources, {} and {}, and {}.", good, bad,
                    why_unconfirmed);
  }
}

}  // namespace torchrepro
