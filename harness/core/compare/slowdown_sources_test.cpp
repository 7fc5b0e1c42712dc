#include "compare/slowdown_sources.hpp"

#include "fakes/test_support.hpp"
#include "util/text.hpp"

namespace torchrepro {
namespace {

Comparison with_a_rise_in(std::string_view name) {
  Comparison comparison;
  for (const Measure& measure : measures()) {
    comparison.readings.push_back(
        {.measure = &measure, .change = measure.name == name ? Change::kUp : Change::kSame});
  }
  return comparison;
}

Strings names_in(const SlowdownSources& sources) {
  Strings names;
  for (const OperatorGrowth& each : sources.operators) names.push_back(each.name);
  return names;
}

TEST(SlowdownSources, AreOrderedByGrowthAndNotBySize) {
  const Profile first{
      .seconds = 110,
      .operators = {{"mm", {.seconds = 100, .calls = 1}}, {"gone", {.seconds = 5, .calls = 1}}}};
  const Profile second{.seconds = 140,
                       .operators = {{"mm", {.seconds = 100.1, .calls = 1}},
                                     {"new", {.seconds = 20, .calls = 4}},
                                     {"copy", {.seconds = 3, .calls = 1}}}};
  EXPECT_EQ(names_in(sources_of_slowdown(with_a_rise_in("time"), first, second)),
            (Strings{"new", kOutsideOperators, "copy"}));
  EXPECT_THAT(sources_of_slowdown(with_a_rise_in("compile_time"), first, second).operators,
              testing::IsEmpty());
  EXPECT_FALSE(is_slower(with_a_rise_in("memory")));
}

TEST(SlowdownSources, HaveOnlyTheCompilersEventsThatAreNew) {
  const Profile first{.graph_breaks = {{"a.py:1", {.count = 1, .reason = "old words"}}},
                      .recompiles = {{"a.py:5", {.count = 2, .reason = "size"}},
                                     {"a.py:9", {.count = 2, .reason = "size"}}}};
  const Profile second{.graph_breaks = {{"a.py:1", {.count = 1, .reason = "new words"}},
                                        {"a.py:2", {.count = 1, .reason = "item"}}},
                       .recompiles = {{"a.py:5", {.count = 2, .reason = "size"}},
                                      {"a.py:9", {.count = 7, .reason = "size"}}}};
  const SlowdownSources sources = sources_of_slowdown(with_a_rise_in("recompiles"), first, second);
  ASSERT_EQ(sources.graph_breaks.size(), 1U);
  EXPECT_EQ(sources.graph_breaks[0].place, "a.py:2");
  ASSERT_EQ(sources.recompiles.size(), 1U);
  EXPECT_EQ(sources.recompiles[0].before, 2);
  EXPECT_EQ(sources.recompiles[0].after.count, 7);
}

TEST(SlowdownSources, AnOperatorThatWasInterruptedOnceIsNotBlamed) {
  const Profile first{.seconds = 2, .operators = {{"mm", {.seconds = 1, .calls = 1}}}};
  const Profile usual{
      .seconds = 3,
      .operators = {{"mm", {.seconds = 1, .calls = 1}}, {"new", {.seconds = 1, .calls = 1}}}};
  const Profile disturbed{
      .seconds = 90,
      .operators = {{"mm", {.seconds = 50, .calls = 1}}, {"new", {.seconds = 1, .calls = 1}}}};
  EXPECT_EQ(names_in(sources_of_slowdown(with_a_rise_in("time"), first,
                                         typical_profile({usual, usual, disturbed}))),
            Strings{"new"});
}

}  // namespace
}  // namespace torchrepro
