#include <pugixml.hpp>
#include <set>

#include "config.hpp"
#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "reporters/json_reporter.hpp"
#include "reporters/junit_reporter.hpp"
#include "reporters/markdown.hpp"
#include "reporters/matrix_reporter.hpp"

namespace torchrepro {
namespace {

Matrix two_columns() {
  std::vector<Result> results;
  const auto add_row = [&results](int ranks, Verdict old_torch, Verdict new_torch) {
    for (const auto& [torch, verdict] : {std::pair{"2.7.1", old_torch}, {"2.14.1", new_torch}}) {
      results.push_back({.id = static_cast<int64_t>(results.size()) + 1,
                         .key = {.case_name = "zip",
                                 .variant = "broken",
                                 .torch = torch,
                                 .device = "cpu",
                                 .ranks = ranks},
                         .environment = {.source = "conda"},
                         .judgement = {.verdict = verdict, .reason = "<why> & \x1b[31m\x01so\xFF"},
                         .provenance = {.command = "python"}});
    }
  };
  add_row(1, Verdict::kSkipped, Verdict::kRegressed);
  add_row(2, Verdict::kPassed, Verdict::kReproduced);
  add_row(4, Verdict::kPassed, Verdict::kReproduced);
  add_row(8, Verdict::kError, Verdict::kError);
  return {.results = results, .columns = 2};
}

TEST(Matrix, RankCountsShareARowOnlyWhereTheyAgree) {
  EXPECT_THAT(render_matrix(two_columns(), {}),
              testing::StartsWith("          cpu    2.7.1  2.14.1\n"
                                  "          ranks  conda  conda\n"
                                  "zip\n"
                                  "  broken  1      -      REGRESSED\n"
                                  "  broken  2,4    pass   fails\n"
                                  "  broken  8      ERROR  ERROR\n\n"));
}

TEST(Matrix, ColourDoesNotChangeTheAlignment) {
  const std::string coloured = render_matrix(two_columns(), {.colour = true});
  EXPECT_THAT(coloured, HasSubstr("\x1b["));
  EXPECT_EQ(printable(coloured), render_matrix(two_columns(), {}));
}

TEST(Summary, ReportsEachCauseOnceAndNamesTheCell) {
  EXPECT_THAT(render_summary(two_columns().results, {}),
              AllOf(HasSubstr("regressed: zip broken, torch 2.14.1, cpu, 1 rank\n  <why> & so"),
                    HasSubstr("show --cell 2\n"), HasSubstr("8 ranks, and 1 more cell\n"),
                    Not(HasSubstr("\x1b")),
                    HasSubstr("8 cells: 2 passed, 2 reproduced, 1 skipped, 1 regressed, 2 error")));
}

TEST(Junit, CountsVerdictsAndEscapesText) {
  const std::string xml = render_junit(two_columns().results, "results");
  EXPECT_EQ(printable(xml), xml);
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(xml.c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite");
  EXPECT_EQ(suite.attribute("tests").as_int(), 8);
  EXPECT_EQ(suite.attribute("failures").as_int(), 1);
  EXPECT_EQ(suite.attribute("errors").as_int(), 2);
  EXPECT_EQ(suite.attribute("skipped").as_int(), 1);
  const pugi::xml_node failure =
      suite.find_child_by_attribute("name", "broken, torch 2.14.1 (conda), cpu, 1 rank")
          .child("failure");
  EXPECT_STREQ(failure.attribute("type").value(), "regressed");
  EXPECT_STREQ(failure.attribute("message").value(), "<why> & so\uFFFD");
}

TEST(Junit, StaysUnderGitLabsSizeLimitWithUniqueTestNames) {
  Result red = two_columns().at(0, 1);
  red.provenance.command = "first " + std::string(20'000, '<') + " last";
  const std::string xml = render_junit(std::vector(500, red), "results");
  EXPECT_LT(xml.size(), 30'000'000U);
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(xml.c_str()));
  std::set<std::string> names;
  for (const pugi::xml_node test : document.child("testsuites").child("testsuite").children()) {
    names.insert(test.attribute("name").value());
    ASSERT_THAT(test.child("failure").text().get(),
                testing::AllOf(testing::HasSubstr("first <"), testing::HasSubstr("< last")));
  }
  EXPECT_EQ(names.size(), 500U);
}

TEST(Reporters, AnUnwritableFileDoesNotStopTheOtherReporters) {
  const TempFolder folder;
  Reporters reporters;
  reporters.add(std::make_unique<JsonReporter>("/dev/full"));
  reporters.add(std::make_unique<JunitReporter>(folder.path() / "junit.xml"));
  const FinishedRun run{.matrix = two_columns(), .problems = {"a shard is missing"}};
  EXPECT_THAT(error_message_of<Error>([&] { reporters.run_finished(run); }),
              AllOf(HasSubstr("/dev/full"), testing::EndsWith("\na shard is missing")));
  EXPECT_THAT(read_file(folder.path() / "junit.xml"), HasSubstr("<testsuites"));
}

// The reports' Python escaper must pass the same examples.
TEST(Markdown, EscapesTextAsTheSharedExamplesSay) {
  const Json examples =
      Json::parse(read_file(fs::path(config::kRoot) / "tests/markdown_escapes.json"));
  ASSERT_FALSE(examples.empty());
  for (const Json& example : examples) {
    const std::string text = example.at("text");
    EXPECT_EQ(markdown::text(text), example.at("escaped").get<std::string>()) << text;
    EXPECT_EQ(markdown::block("", text), example.at("block").get<std::string>()) << text;
  }
}

TEST(Markdown, EscapesMarkupAndLengthensFences) {
  EXPECT_EQ(markdown::code("`a``"), "``` `a`` ```");
  EXPECT_EQ(markdown::block("", "```\n\x1b[31m# out"), "````\n```\n# out\n````\n");
}

}  // namespace
}  // namespace torchrepro
