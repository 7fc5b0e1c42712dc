#include "compare/value_differences.hpp"

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

// Each side has one JSON value for each of its runs. Returns "same", "noise" or the description.
std::string difference_of(const Strings& before, const Strings& after) {
  const auto runs_of = [](const Strings& values) {
    std::vector<Records> runs;
    for (const std::string& value : values) runs.push_back({{.name = "x", .value = value}});
    return runs;
  };
  const std::vector<ValueDifference> found = value_differences(runs_of(before), runs_of(after), {});
  if (found.empty()) return "same";
  return found.front().is_noise ? "noise" : found.front().describe();
}

TEST(ValueDifferences, FloatsHaveAToleranceAndIntegersAndTextHaveNone) {
  EXPECT_EQ(difference_of({"1000000.0"}, {"1000001.0"}), "same");
  EXPECT_THAT(difference_of({"1000000"}, {"1000001"}), HasSubstr("1000000 against 1000001"));
  EXPECT_THAT(difference_of({R"("nan")"}, {"1.5"}), HasSubstr("against 1.5"));
  EXPECT_EQ(difference_of({"[1.0, 2.0]"}, {"[1.0, 2.5]"}),
            "x, item [1]: 2.0 against 2.5 (rtol 1e-05, atol 1e-08)");
  EXPECT_THAT(difference_of({"[1, 2]"}, {"[1]"}), HasSubstr("2 against nothing"));
}

TEST(ValueDifferences, NoiseHidesOnlyAChangeOfItsOwnSizeInItsOwnItem) {
  EXPECT_EQ(difference_of({"1.0", "1.1"}, {"1.2", "1.1"}), "noise");
  EXPECT_THAT(difference_of({"1.0", "1.1"}, {R"("nan")", R"("nan")"}), HasSubstr("nan"));
  EXPECT_THAT(difference_of({"1.0", "1.1"}, {"7.0", "7.1"}), HasSubstr("1.0 against 7.0"));
  EXPECT_THAT(difference_of({"[1.0, 3.5]", "[9.0, 3.5]"}, {"[2.0, 7.0]", "[5.0, 7.0]"}),
              HasSubstr("item [1]: 3.5 against 7.0"));
}

}  // namespace
}  // namespace torchrepro
