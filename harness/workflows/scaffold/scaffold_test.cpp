#include "catalog/manifest.hpp"
#include "fakes/test_support.hpp"
#include "host/files.hpp"
#include "judge/pattern_match.hpp"
#include "scaffold/edit_manifest.hpp"
#include "scaffold/observed_failures.hpp"
#include "scaffold/script.hpp"

namespace torchrepro {
namespace {

using testing::EndsWith;
using testing::StartsWith;

Result passed(const std::string& torch, int ranks = 1) {
  return {.key = {.torch = torch, .device = "cpu", .ranks = ranks},
          .judgement = {.outcome = Outcome::kPassed, .verdict = Verdict::kPassed}};
}

Result failed(const std::string& torch, Failure failure, Outcome outcome, int ranks = 1) {
  Result result = passed(torch, ranks);
  result.judgement.outcome = outcome;
  result.judgement.verdict = Verdict::kRegressed;
  result.judgement.failure = std::move(failure);
  return result;
}

Result raised(const std::string& torch, const std::string& message, int ranks = 1,
              const std::string& function = "step") {
  const Chain chain = {{.type = "E", .message = message, .frames = {{.function = function}}}};
  return failed(torch, {.type = "E", .message = message, .chain = chain}, Outcome::kFailed, ranks);
}

// Returns the entries for `results`, and checks that they expect exactly those results.
std::string entries_for(const std::vector<Result>& results) {
  const TempFolder folder;
  const Observed observed = observed_in(results);
  write_file(folder.path() / "case.cpp", "");
  write_file(
      folder.path() / kManifestName,
      with_fails("ranks = [1, 2, 4]\n[variants.broken]", "broken", observed.lines).value_or(""));
  const Variant variant = read_case(folder.path()).variants.at(0);
  for (const Result& result : results) {
    std::vector<bool> answers;
    const Fault fault{.outcome = result.judgement.outcome.value_or(Outcome::kPassed),
                      .failure = result.judgement.failure.value_or(Failure{})};
    for (const ExpectedFailure& entry : variant.fails) {
      if (entry.when.holds(Version::parse(result.key.torch).value_or(Version{}), "cpu",
                           result.key.ranks))
        answers.push_back(matches(entry.pattern, fault));
    }
    EXPECT_EQ(answers, std::vector<bool>(result.judgement.failure ? 1 : 0, true))
        << join(observed.lines, "\n");
  }
  return join(observed.lines, "\n");
}

TEST(Observed, EachRunOfVersionsThatFailAlikeIsARange) {
  EXPECT_THAT(
      entries_for({raised("2.14.1", "other words"), passed("2.6.0"), raised("2.7.1", "no row 3"),
                   raised("2.9.0", "no row 12", 1, "moved"), passed("2.9.1")}),
      AllOf(
          HasSubstr(R"({ torch = ">=2.7.dev0, <2.9.1", type = 'E', message = 'no row' })"),
          HasSubstr(
              R"({ torch = ">=2.14.dev0", type = 'E', message = 'other words', raised_in = 'step' })"),
          HasSubstr("Seen on 2.6.0, 2.7.1, 2.9.0, 2.9.1, 2.14.1;")));
  entries_for(
      {passed("2.16.0.dev20260101"), raised("2.16.0.dev20260102", "x y"), passed("2.16.0")});
  entries_for(
      {raised("2.16.0.dev20260102", "x y"), passed("2.16.0.dev20260103"), raised("2.16.0", "x y")});
  entries_for({raised("2.15.0", "x y"), raised("2.16.0.dev20260103", "x y"), passed("2.16.0")});
  EXPECT_THAT(
      entries_for({passed("2.8.0"), raised("2.8.0", "lost it", 2), raised("2.8.0", "lost it", 4)}),
      HasSubstr("{ ranks = [2, 4], type"));
  EXPECT_THAT(entries_for({passed("2.8.0")}), EndsWith("fails = []"));
}

TEST(Observed, AnyMessageGivesAPatternThatMatchesIt) {
  for (const std::string& message : Strings{
           "", " ", "42", "'key'", R"(a "b" 'c' \d [x] (y) $ ^ \b)", "at /tmp/x/y.py, 0x7f00",
           "ends in.", "\n\nbackend raised:\nTypeError: f()", "two  spaces\tand a tab",
           "\x1b[31mred\x1b[0m", "é \x7f ü", std::string(500, 'x'), join(Strings(200, "é"), "")}) {
    SCOPED_TRACE(message);
    entries_for({raised("2.8.0", message)});
  }
}

TEST(Observed, EveryWayToFailHasItsKey) {
  EXPECT_THAT(
      entries_for(
          {failed("2.6.0", {.check = "it's right"}, Outcome::kWrongResult),
           failed("2.7.0", {.signal = "SIGSEGV"}, Outcome::kCrashed),
           failed("2.8.0", {.stack = {{.function = "void a::nap(int)"}}}, Outcome::kTimedOut),
           failed("2.9.0", {.message = "In file x:\n/a/b.h:5:2: error: 'f' is gone\n"},
                  Outcome::kBuildFailed),
           failed(
               "2.10.0",
               {.message = "a.cpp:(.text+0x5): undefined reference to `f()'\ncollect2: error: ld"},
               Outcome::kBuildFailed)}),
      AllOf(HasSubstr("waits_in = 'a::nap'"), HasSubstr("\"'f' is gone\""),
            HasSubstr("undefined reference")));
}

TEST(Observed, AResultThatCannotBeUsedGetsANoteAndNoEntry) {
  Result error = passed("2.8.0");
  error.judgement.outcome.reset();
  error.judgement.verdict = Verdict::kError;
  const Observed observed =
      observed_in({error, failed("2.9.0", {.message = "exited with status 5"}, Outcome::kFailed)});
  EXPECT_THAT(observed.lines, IsEmpty());
  EXPECT_THAT(observed.notes, ElementsAre(HasSubstr("error"), HasSubstr("status 5")));
  EXPECT_THAT(observed_in({passed("2.8.0"), raised("2.8.0", "x")}).notes,
              ElementsAre(HasSubstr("another build")));
}

TEST(Observed, AMissingModuleIsAFailureOnlyIfItIsTorchs) {
  const auto lines_for = [](const std::string& module) {
    const Exception missing{.type = "ModuleNotFoundError",
                            .message = "No module named '" + module + "'"};
    return observed_in({failed("2.8.0", {.chain = {missing}}, Outcome::kFailed)}).lines;
  };
  EXPECT_THAT(lines_for("torchvision"), IsEmpty());
  EXPECT_THAT(lines_for("torch._six"), Not(IsEmpty()));
}

TEST(EditManifest, KeepsEveryOtherByteAndTheOldEntriesAsComments) {
  const std::string head =
      "\xEF\xBB\xBFtitle = '''\r\n[variants.a]\r\n'''\r\n# "
      "[variants.a]\r\n[variants.ab]\r\n[variants.\"a\"] # mine\r\n";
  const std::string tail = "about = 'x'\r\n\r\n[variants.b]\r\nfails = []\r\n";
  EXPECT_EQ(
      with_fails(head + "fails = [\r\n  { check = ']' },\r\n]\r\n" + tail, "a", {"fails = []"}),
      head + "# was: fails = [\r\n# was:   { check = ']' },\r\n# was: ]\r\nfails = []\r\n" + tail);
  EXPECT_EQ(with_fails("[variants.a]\n[[variants.a.fails]]\ncheck = 'c'\n", "a", {"fails = []"}),
            std::nullopt);
  EXPECT_EQ(with_fails("[variants]\na = {}\n", "a", {"fails = []"}), std::nullopt);
}

class Script : public testing::Test {
 protected:
  std::string with_variant_in(const std::string& content) {
    write_file(root / "repro.py", content);
    return with_variant(root / "repro.py", parser);
  }

  TempFolder folder;
  fs::path root = folder.path() / "project";
  PythonParser parser{python_for_parsing()};
  Strings notes;
};

TEST_F(Script, TheVariantIsTakenAfterWhatMustComeFirst) {
  const std::string head =
      "#!/usr/bin/env python\n"
      "'''One\ntwo'''\nfrom __future__ import (\n    annotations,\n)\n";
  EXPECT_THAT(with_variant_in(head + "run()"),
              AllOf(StartsWith(head + "\nimport os\n"), EndsWith("\nrun()\n")));
  EXPECT_THAT(with_variant_in("\xEF\xBB\xBF'a'.upper()\r\n"),
              AllOf(StartsWith("import os"), EndsWith("\n'a'.upper()\n")));
  EXPECT_THAT(with_variant_in(""), HasSubstr("VARIANT"));
  EXPECT_THAT(with_variant_in("# only a comment"), StartsWith("# only a comment\n\nimport os\n"));
  EXPECT_THAT(with_variant_in("@cache\ndef f(): pass"), EndsWith("\n@cache\ndef f(): pass\n"));
}

TEST_F(Script, KeepsItsEncodingUnlessPythonCannotReadIt) {
  EXPECT_THAT(
      with_variant_in("# coding: latin-1\r\nprint('caf\xE9')\r\n"),
      AllOf(StartsWith("# coding: latin-1\n\nimport os\n"), EndsWith("\nprint('caf\xE9')\n")));
  EXPECT_THAT(with_variant_in(std::string("\xFF\xFE"
                                          "f\0(\0)\0\r\0\n\0",
                                          12)),
              AllOf(StartsWith("import os"), EndsWith("\nf()\n")));
}

TEST_F(Script, IsReadUpToSyntaxThatThisPythonDoesNotKnow) {
  EXPECT_THAT(with_variant_in("'Text'\nimport a\nif a:\n    print 'x'\n"),
              AllOf(StartsWith("'Text'\n\nimport os\n"), EndsWith("\n    print 'x'\n")));
  write_file(root / "a.py", "def");
  EXPECT_THAT(local_modules_of(root / "repro.py", parser, notes), ElementsAre("a.py"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("cannot parse repro.py (line 4: "),
                                 HasSubstr("cannot parse a.py (line 1: ")));
}

TEST_F(Script, NeedsTheLocalFilesThatItImportsOrIncludes) {
  write_file(root / "repro.py",
             "import os, a as b, torch\nfrom pack.sub import unused\n'import unused'\n"
             "raise Error() from unused");
  write_file(root / "a.py", "import repro\ndef f():\n    import deep");
  for (const char* file :
       {"deep.py", "unused.py", "pack/sub.py", "torch/__init__.py", "x/b.h", "../out.h"})
    write_file(root / file, "");
  EXPECT_THAT(local_modules_of(root / "repro.py", parser, notes),
              ElementsAre("a.py", "deep.py", "pack/sub.py"));
  EXPECT_THAT(notes, IsEmpty());
  write_file(root / "repro.cpp",
             "#include \"x/a.h\"\n#include \"../out.h\"\n#include \"torch/all.h\"");
  write_file(root / "x/a.h", "#include \"b.h\"");
  EXPECT_THAT(local_headers_of(root / "repro.cpp"), ElementsAre("x/a.h", "x/b.h"));
}

}  // namespace
}  // namespace torchrepro
