#include "impact/impact.hpp"

#include <map>

#include "fakes/test_support.hpp"
#include "impact/gate.hpp"

namespace torchrepro {
namespace {

// The codes are: p passes, f fails as documented, F and G fail in two other ways, n was not
// reproduced, - is skipped, e is an error, and ? is flaky.
Result cell(char code, const std::string& variant, int ranks) {
  static const std::map<char, Verdict> verdicts = {
      {'p', Verdict::kPassed},    {'f', Verdict::kReproduced},    {'F', Verdict::kRegressed},
      {'G', Verdict::kRegressed}, {'n', Verdict::kNotReproduced}, {'-', Verdict::kSkipped},
      {'e', Verdict::kError},     {'?', Verdict::kFlaky}};
  Result result{.key = {.case_name = "demo", .variant = variant, .ranks = ranks},
                .judgement = {.verdict = verdicts.at(code)}};
  if (code == 'p' || code == 'n' || code == '?') result.judgement.outcome = Outcome::kPassed;
  if (code == 'f' || code == 'F' || code == 'G') {
    result.judgement.outcome = Outcome::kCrashed;
    result.judgement.failure = Failure{.signal = std::string(1, code)};
  }
  return result;
}

class Upgrade : public testing::Test {
 protected:
  // Each variant has two codes, old and new, for each rank count.
  std::string effects(const std::vector<std::pair<std::string, std::string>>& variants) {
    cases_ = {{.name = "demo"}};
    Matrix matrix{.columns = 2};
    for (const auto& [name, rows] : variants) {
      cases_[0].variants.push_back({.name = name});
      for (int ranks = 1; const std::string& row : split(rows, ' ')) {
        for (const char code : row) matrix.results.push_back(cell(code, name, ranks));
        ++ranks;
      }
    }
    UpgradeFindings findings;
    for (size_t row = 0; row < matrix.rows(); ++row) {
      if (auto changes = compare_row(matrix, row, {})) findings.targets.push_back(*changes);
    }
    conclude_findings(cases_, matrix, findings);
    apply_gate({}, cases_, matrix, findings);
    impacts = findings.impacts;
    status = findings.status;
    Strings names;
    for (const Impact& impact : impacts) names.push_back(name_of(impact.effect));
    return join(names, " ");
  }

  std::vector<Impact> impacts;
  int status = 0;

 private:
  std::vector<Case> cases_;
};

TEST_F(Upgrade, AFailureNeedsOneCellAndAnImprovementEvery) {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"pp pf", "starts-failing"}, {"ff pf", "starts-failing"},    {"fp fp", "workaround-can-go"},
      {"fn", "workaround-can-go"}, {"fp --", "workaround-can-go"}, {"fp -p", "workaround-can-go"},
      {"fp ff", "still-fails"},    {"fp fe", "not-compared"},      {"fp f-", "not-compared"},
      {"fp -f", "not-compared"},   {"fp f?", "not-compared"},      {"Fp", "stops-failing"},
      {"fF", "fails-differently"}, {"pp pe", "not-compared"},      {"ep", "not-compared"},
      {"ff -F", "not-compared"},   {"--", "not-compared"},         {"pp --", "unaffected"}};
  for (const auto& [rows, effect] : table) EXPECT_EQ(effects({{"broken", rows}}), effect) << rows;
}

// Each failure is a test's id, or none, and the type of its exception.
Result suite(const std::vector<std::pair<std::string, std::string>>& failures) {
  Failure failure;
  for (const auto& [test, type] : failures) {
    const Chain chain = {{.type = type, .message = "it went wrong"}};
    if (failure.chain.empty()) {
      failure = {.type = type, .message = chain[0].message, .chain = chain, .test = test};
      continue;
    }
    failure.others.push_back(chain);
    failure.other_tests.push_back(test);
  }
  return {.key = {.case_name = "demo"},
          .judgement = {
              .outcome = Outcome::kFailed, .verdict = Verdict::kRegressed, .failure = failure}};
}

std::string effect_between(const Result& before, const Result& after) {
  const std::vector<Case> cases = {{.name = "demo", .variants = {Variant{}}}};
  return name_of(impacts_in(cases, {.results = {before, after}, .columns = 2}).at(0).effect);
}

TEST(UpgradeOfASuite, ATestThatAlreadyFailsHidesNoOther) {
  const Result old = suite({{"t::a", "E"}, {"t::b", "F"}});
  EXPECT_EQ(effect_between(old, suite({{"t::a", "E"}, {"t::c", "E"}})), "starts-failing");
  EXPECT_EQ(effect_between(old, suite({{"t::a", "E"}, {"t::b", "E"}})), "fails-differently");
  EXPECT_EQ(effect_between(old, suite({{"t::b", "F"}})), "still-fails");
  EXPECT_EQ(effect_between(suite({{"t.py", "E"}}), old), "fails-differently");
  EXPECT_EQ(effect_between(suite({{"", "E"}}), suite({{"", "E"}, {"", "F"}})), "fails-differently");
}

TEST(UpgradeOfACase, TwoDocumentedFailuresAreNotOne) {
  Result before = suite({{"", "E"}});
  Result after = suite({{"", "F"}});
  before.judgement.verdict = after.judgement.verdict = Verdict::kReproduced;
  before.judgement.expected = after.judgement.expected = {"E", "F"};
  EXPECT_EQ(effect_between(before, after), "fails-differently");
  EXPECT_EQ(effect_between(before, before), "still-fails");
}

TEST_F(Upgrade, OtherVariantsCountOnlyWhenTheyStartFailing) {
  EXPECT_EQ(effects({{"broken", "pp"}, {"named", "fp"}}), "unaffected");
  EXPECT_EQ(effects({{"broken", "pp"}, {"fixed", "pF"}}), "starts-failing");
  EXPECT_EQ(status, kExitRed);
  EXPECT_EQ(effects({{"broken", "fp"}, {"named", "pf"}}), "starts-failing workaround-can-go");
  EXPECT_EQ(effects({{"old", "fp"}, {"new", "pp"}}), "workaround-can-go");
}

TEST_F(Upgrade, AFixIsProvedOnlyWhereItPassedAtEveryCountThatFails) {
  const auto proof = [this](const std::string& fixed) {
    effects({{"broken", "pf pf"}, {"fixed", fixed}});
    return std::pair(impacts.at(0).fix.on_old, impacts.at(0).fix.on_new);
  };
  EXPECT_EQ(proof("pp pp"), std::pair(true, true));
  EXPECT_EQ(proof("-p -p"), std::pair(false, true));
  EXPECT_EQ(proof("pp p-"), std::pair(true, false));
  EXPECT_EQ(proof("pp pp pF"), std::pair(true, false));
}

TEST_F(Upgrade, AScriptMayFailOnTheOldVersionAlone) {
  const std::vector<std::pair<std::string, int>> table = {
      {"Fp", 0}, {"pF", kExitRed}, {"FF", kExitRed}, {"ep", kExitError}, {"p-", kExitAllSkipped}};
  for (const auto& [row, expected] : table) {
    effects({{"", row}});
    EXPECT_EQ(status, expected) << row;
  }
  effects({{"broken", "Fp"}});
  EXPECT_EQ(status, kExitRed);
}

}  // namespace
}  // namespace torchrepro
