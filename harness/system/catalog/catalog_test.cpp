#include "catalog/catalog.hpp"

#include "catalog/fix_description.hpp"
#include "catalog/manifest.hpp"
#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"

namespace torchrepro {
namespace {

class Manifest : public testing::Test {
 protected:
  fs::path write(const std::string& manifest, const std::string& name = "demo") {
    write_file(root() / name / "case.py", "");
    write_file(root() / name / "case.toml", manifest);
    return root() / name;
  }
  std::string error_for(const std::string& manifest) {
    return error_message_of([&] { read_case(write(manifest)); });
  }
  [[nodiscard]] const fs::path& root() const { return folder_.path(); }

 private:
  TempFolder folder_;
};

TEST_F(Manifest, ReadsEveryKeyAndKeepsTheOrderOfVariants) {
  const Case read = read_case(write(R"(
    title = "T"
    links = ["L"]
    ranks = [4, 2]
    timeout = 7
    env = { TORCH_LOGS = "dynamo" }
    [variants.z]
    args = ["--size", "3"]
    ranks = [2]
    devices = ["cuda"]
    unsupported = [{ torch = "<2.8", reason = "R" }]
    [variants.a]
    fails = [{ type = "E", message = 'm\(', raised_in = "f" }, { check = "c" },
             { signal = "SIGSEGV" }, { waits_in = "w", ranks = [4] }])"));
  EXPECT_EQ(read.name, "demo");
  EXPECT_EQ(read.title, "T");
  EXPECT_THAT(read.links, ElementsAre("L"));
  EXPECT_THAT(read.ranks, ElementsAre(2, 4));
  EXPECT_EQ(read.timeout, 7);
  EXPECT_EQ(read.variables.at("TORCH_LOGS"), "dynamo");
  ASSERT_EQ(read.variants.size(), 2U);
  EXPECT_THAT(read.variants[0].arguments, ElementsAre("--size", "3"));
  EXPECT_THAT(read.variants[0].ranks, ElementsAre(2));
  EXPECT_THAT(read.variants[0].devices, ElementsAre("cuda"));
  EXPECT_EQ(read.variants[0].unsupported.at(0).reason, "R");
  Strings described;
  for (const ExpectedFailure& entry : read.variants[1].fails)
    described.push_back(describe(entry.pattern));
  EXPECT_THAT(described,
              ElementsAre(R"(E matching 'm\(' from f)", R"(a wrong result in the check "c")",
                          "a crash by SIGSEGV", "a timeout in w"));
}

TEST_F(Manifest, ReadsAFileSavedOnWindows) {
  const Case read = read_case(write("\xEF\xBB\xBFtitle = \"é\"\r\n\r\n[variants.fixed]\t\r\n"));
  EXPECT_EQ(read.title, "é");
  EXPECT_EQ(read.variants.at(0).name, "fixed");
}

TEST_F(Manifest, AnUnknownKeyGetsItsLineAndASuggestion) {
  EXPECT_THAT(error_for("[variants.broken]\n\nfails = [{ type = 'E', mesage = 'm' }]"),
              HasSubstr(R"(demo/case.toml:3: unknown key "mesage" in variants.broken.fails; )"
                        R"(did you mean "message"?)"));
}

TEST_F(Manifest, RefusesWhatCouldGiveAWrongVerdict) {
  const std::vector<std::pair<std::string, std::string>> entries = {
      {"{}", "one way to fail"},
      {"{ check = 'c', signal = 'SIGSEGV' }", "one way to fail"},
      {"{ type = 'E' }", "both its type and its message"},
      {"{ type = 'E', message = '' }", "would match any message"},
      {"{ type = 'E', message = '(' }", "message: not a regular expression"},
      {R"({ type = 'E', message = "\(" })", "single quotes"},
      {"{ torch = 2.10, check = 'c' }", "torch: must be text in quotes, not a number"},
      {"{ torch = '2.10', check = 'c' }", "needs a comparison"},
      {"{ ranks = [2], check = 'c' }", "not among the case's own ranks"},
      {"{ ranks = [], check = 'c' }", "must not be empty"},
      {"{ devices = ['gpu'], check = 'c' }", "unknown device"},
      {"{ signal = 'SEGV' }", "not a signal's name"},
      {"{ diagnostic = 'd' }", "only a C++ case"}};
  for (const auto& [entry, expected] : entries) {
    EXPECT_THAT(error_for("[variants.broken]\nfails = [" + entry + "]"),
                AllOf(HasSubstr("case.toml:2: "), HasSubstr(expected)));
  }
}

TEST_F(Manifest, RefusesBadTopLevelValues) {
  EXPECT_THAT(error_for(""), HasSubstr("add at least one"));
  EXPECT_THAT(error_for("ranks = [0]"), HasSubstr("from 1 to 256"));
  EXPECT_THAT(error_for("timeout = nan"), HasSubstr("above 0"));
  EXPECT_THAT(error_for("source = 'gone.py'"), HasSubstr("there is no file"));
  EXPECT_THAT(error_for("env = { RANK = '1' }"), HasSubstr("set by the harness"));
  EXPECT_THAT(error_for("[variants.'../x']"), HasSubstr("a variant's name"));
}

TEST_F(Manifest, MayBeUtf16ButIsRefusedIfDecodingWouldLoseACharacter) {
  const std::string latin1 = "title = '\xE9'\r\n[variants.fixed]\r\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : latin1) utf16 += std::string{c, '\0'};
  EXPECT_EQ(read_case(write(utf16)).title, "é");
  EXPECT_THAT(error_message_of([&] { read_case(write("\n" + latin1)); }),
              HasSubstr(":2: the file is not UTF-8"));
  EXPECT_EQ(read_case(write("title = '\uFFFD'\n[variants.fixed]")).title, "\uFFFD");
}

TEST_F(Manifest, AnUnquotedVersionOrABadPatternGetsItsLineAndAdvice) {
  const auto entry = [this](const std::string& keys) {
    return error_for("\xEF\xBB\xBF[variants.a]\r\nfails = [{ type = '\xC3\xA9', " + keys + " }]");
  };
  EXPECT_THAT(entry("torch = 2.10"), AllOf(HasSubstr("case.toml:2:"), HasSubstr(R"(">=2.10")")));
  EXPECT_THAT(entry("torch = 2.10.0"), AllOf(HasSubstr(":2:"), HasSubstr(R"(">=2.10.0")")));
  EXPECT_THAT(entry("torch = <2.8"), HasSubstr(R"(write torch = "<2.8")"));
  EXPECT_THAT(entry("message = 'zip('"), AllOf(HasSubstr(":2:"), HasSubstr("put \\ before it")));
  EXPECT_THAT(entry("message = 'a(?!b)'"), HasSubstr("no look-around"));
  EXPECT_THAT(entry("torch = '==2.13.*, ==2.14.*'"), HasSubstr("no version meets"));
  EXPECT_THAT(entry("torch = '>2.9, !=2.9.*, <2.10.1', message = 'm'"),
              HasSubstr("nothing was thrown"));
  EXPECT_THAT(error_for("title = \u201Cx\u201D"), HasSubstr("straight quotes"));
  EXPECT_THAT(error_for("[variants.a]\nfork = false"), HasSubstr("move it above"));
  EXPECT_THAT(error_for("fork = 'no'"), HasSubstr("true or false"));
}

TEST_F(Manifest, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(error_for(std::string(5U << 20U, '#')), HasSubstr("at most 4 MiB"));
  EXPECT_THAT(error_for("links = " + std::string(100'000, '[')), HasSubstr("32 levels"));
  EXPECT_THAT(error_for(join(Strings(100'000, "a"), ".") + " = 1"), HasSubstr("32 levels"));
  const std::string brackets(99, '[');
  EXPECT_EQ(read_case(write("title = '" + brackets + "' # " + brackets + "\n[variants.a]")).title,
            brackets);
}

TEST_F(Manifest, TargetsAreNamesOrFoldersAndEachCaseComesOnce) {
  write("[variants.fixed]", "group/deep/b");
  const fs::path a = write("[variants.fixed]", "group/a");
  write("not TOML", "group/.hidden/c");
  Strings names;
  for (const Case& each : find_cases({a.string() + "/", root(), "strict_zip"}, catalog_folder())) {
    names.push_back(each.name);
  }
  EXPECT_THAT(names, ElementsAre("a", "b", "strict_zip"));

  write("[variants.fixed]", "other/a");
  EXPECT_THAT(error_message_of([&] { find_cases({root()}, catalog_folder()); }),
              HasSubstr("two cases are called a"));
  EXPECT_THAT(error_message_of([] { find_cases({"strict-zip"}, catalog_folder()); }),
              HasSubstr(R"(did you mean "strict_zip"?)"));
}

TEST_F(Manifest, RefusesDependenciesAndFlagsThatWouldNotDoWhatTheySay) {
  const std::vector<std::pair<std::string, std::string>> lines = {
      {"dependencies = ['torch==2.8']", "chosen by --torch"},
      {"dependencies = ['--pre']", "not a requirement"},
      {"dependencies = ['./gone.whl']", "no wheel or project"},
      {"dependencies = [{ torch = '>=2.8' }]", "at least one package"},
      {"dependencies = [{ package = 'x' }]", R"(did you mean "packages")"},
      {"compile_flags = ['-O2']", "only a C++ case"},
      {"group = 'all'", "choose another name"}};
  for (const auto& [line, expected] : lines)
    EXPECT_THAT(error_for(line + "\n[variants.a]"), AllOf(HasSubstr(":1: "), HasSubstr(expected)));
  write_file(root() / "demo/x.cpp", "");
  EXPECT_THAT(error_for("source = 'x.cpp'\ncompile_flags = '-O2 -g'"),
              HasSubstr("in its own item"));
  write_file(root() / "demo/own.whl", "");
  const Case read = read_case(write("dependencies = ['own.whl']\n[variants.a]"));
  EXPECT_EQ(read.variants.at(0).needs.at(0).packages.at(0).local, root() / "demo/own.whl");
}

TEST_F(Manifest, WhatACaseDoesNotSupportNoVariantDoes) {
  const Case read =
      read_case(write("unsupported = [{ torch = '<2.7', reason = 'shared' }]\n[variants.a]\n"
                      "[variants.b]\nunsupported = [{ torch = '>=2.15', reason = 'own' }]"));
  const auto reasons = [&read](const char* name) {
    Strings found;
    for (const Unsupported& entry : read.variant_named(name)->unsupported)
      found.push_back(entry.reason);
    return found;
  };
  EXPECT_THAT(reasons("a"), ElementsAre("shared"));
  EXPECT_THAT(reasons("b"), ElementsAre("shared", "own"));
}

TEST_F(Manifest, GroupsSelectWhatTheDefaultRunLeavesOut) {
  write("[variants.fixed]", "a");
  write("group = 'slow'\n[variants.fixed]", "b");
  const auto names = [this](const Strings& targets, const Strings& groups) {
    std::string found;
    for (const Case& each : find_cases(targets, root(), groups)) found += each.name;
    return found;
  };
  EXPECT_EQ(names({}, {}), "a");
  EXPECT_EQ(names({}, {"slow"}), "b");
  EXPECT_EQ(names({}, {"slow", "default"}), "ab");
  EXPECT_EQ(names({}, {"all"}), "ab");
  EXPECT_EQ(names({root()}, {}), "ab");
  EXPECT_EQ(names({root()}, {"default"}), "a");
  EXPECT_THAT(error_message_of([&] { names({}, {"slo"}); }), HasSubstr(R"(did you mean "slow")"));
  EXPECT_THAT(error_message_of([&] { names({"slow"}, {}); }), HasSubstr("write --group slow"));
}

template <typename Entries>
bool any_holds(const Entries& entries, int minor, int ranks) {
  return std::any_of(entries.begin(), entries.end(), [&](const auto& entry) {
    return entry.when.holds({.release = {2, minor, 0}}, "cpu", ranks);
  });
}

void expect_a_fix_wherever_it_fails(const Case& each) {
  const Variant* broken = each.variant_named(kBroken);
  const Variant* fixed = each.variant_named(kFixed);
  ASSERT_TRUE(broken != nullptr && fixed != nullptr);
  EXPECT_TRUE(fixed->fails.empty() && fixed->ranks.empty() && fixed->devices == broken->devices);
  EXPECT_THAT(fix_description_of(each).text, AllOf(HasSubstr("```"), Not(HasSubstr("](."))));
  for (int minor = 6; minor < 30; ++minor) {
    for (const int ranks : each.ranks) {
      EXPECT_FALSE(any_holds(broken->fails, minor, ranks) &&
                   !any_holds(broken->unsupported, minor, ranks) &&
                   any_holds(fixed->unsupported, minor, ranks));
    }
  }
}

TEST(Catalogue, EveryCaseIsDocumentedAndItsFixRunsWhereverItsBugDoes) {
  EXPECT_EQ(find_cases({}, catalog_folder()).size(), 5U);
  const std::string index = read_file(catalog_folder().parent_path() / "docs/catalogue.md");
  for (const Case& each : find_cases({}, catalog_folder(), {kEveryGroup})) {
    SCOPED_TRACE(each.name);
    EXPECT_THAT(index, HasSubstr("cases/" + each.name + "/README.md"));
    const std::string readme = read_file(each.folder / "README.md");
    for (const std::string& link : each.links) EXPECT_THAT(readme, HasSubstr(link));
    for (const Variant& variant : each.variants)
      EXPECT_THAT(readme, HasSubstr("`" + variant.name + "`"));
    // A two-sided case may only show which releases read a format, and then has nothing to fix.
    const bool shows_a_format = each.is_two_sided && each.variant_named(kBroken) == nullptr;
    if (each.group != "workloads" && !shows_a_format) expect_a_fix_wherever_it_fails(each);
  }
}

}  // namespace
}  // namespace torchrepro
