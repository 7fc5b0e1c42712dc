// Tests how a C++ case is built, run and reported.

#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

using CppCase = Sandbox;

TEST_F(CppCase, IsBuiltOnceAndAgainWhenAHeaderChanges) {
  write_case("[variants.fixed]", "#include \"status.hpp\"\nint main() { return kStatus; }",
             "case.cpp");
  write_file(home() / "demo/status.hpp", "constexpr int kStatus = 0;");
  const Outputs first = run_demo();
  EXPECT_EQ(first.ending("fixed"), "passed passed");
  EXPECT_THAT(first.err, HasSubstr("building demo"));
  EXPECT_THAT(run_demo().err, Not(HasSubstr("building")));
  edit("status.hpp", "0", "5");
  EXPECT_EQ(run_demo().cell("fixed")["failure"]["message"], "the process exited with status 5");
}

TEST_F(CppCase, ACompileErrorGetsAVerdictAndAMissingCompilerIsAnError) {
  write_case("[variants]\nfixed = {}\nbroken.fails = [{ diagnostic = 'no_such_function' }]",
             "int main() { no_such_function(); }", "case.cpp");
  const Outputs run = run_demo();
  EXPECT_EQ(run.ending("broken"), "build-failed reproduced");
  EXPECT_EQ(run.ending("fixed"), "build-failed regressed");
  // With a declaration, the error comes from the linker.
  edit("case.cpp", "int main", "void no_such_function();\nint main");
  EXPECT_EQ(run_demo().ending("broken"), "build-failed reproduced");
  for (const char* compiler : {"/no/such/c++", "false"}) {
    set_variable("TORCHREPRO_CXX", compiler);
    EXPECT_EQ(run_demo().ending("fixed"), "error");
  }
}

TEST_F(CppCase, EachVariantIsBuiltWithItsOwnFlags) {
  write_case(R"(
    compile_flags = ["-DSTATUS=0"]
    [variants.broken]
    compile_flags = ["-std=c++17"]
    fails = [{ diagnostic = 'needs C\+\+20' }]
    [variants.fixed])",
             "static_assert(__cplusplus > 201703, \"needs C++20\");\nint main() { return STATUS; }",
             "case.cpp");
  const Outputs run = run_demo();
  EXPECT_EQ(run.ending("broken"), "build-failed reproduced");
  EXPECT_EQ(run.ending("fixed"), "passed passed");
}

TEST_F(CppCase, EachWayOfEndingGetsItsOwnOutcome) {
  write_case(R"(
    [variants]
    close = {}
    far.fails = [{ check = "sum" }]
    expect.fails = [{ check = "Demo.Ends" }]
    nested.fails = [{ type = "c10::Error", message = "size of tensor a" }]
    raised.fails = [{ type = "Error", message = "size of tensor a", raised_in = "add_unequal" }]
    hang.fails = [{ waits_in = "nap" }]
    skip = {})",
             R"cpp(
#include <ATen/ops/ones.h>
#include <gtest/gtest.h>
#include <unistd.h>
#include "torchrepro/case.hpp"
               void add_unequal() { at::ones(2).add(at::ones(3)); }
               void nap() { sleep(600); }
               TEST(Demo, Ends) {
                 const auto variant = torchrepro::variant(
                     {"close", "far", "expect", "nested", "raised", "hang", "skip"});
                 torchrepro::bench("b", [] { torchrepro::record("say \"x\"", 0.5); });
                 torchrepro::check_close("sum", at::ones(2).add(variant == "far" ? 1e-3 : 1e-7), at::ones(2));
                 EXPECT_NE(variant, "expect");
                 if (variant == "raised") add_unequal();
                 if (variant == "hang") nap();
                 if (variant == "skip") GTEST_SKIP();
                 try {
                   if (variant == "nested") add_unequal();
                 } catch (...) {
                   std::throw_with_nested(std::runtime_error("outer"));
                 }
               })cpp",
             "case.cpp");
  set_variable("GTEST_FILTER", "nothing");
  const Outputs run = run_demo({"--timeout", "10"});
  EXPECT_EQ(run.ending("close"), "passed passed") << run;
  EXPECT_EQ(run.cell("close")["records"][0],
            nlohmann::json::parse(R"({"name": "say \"x\"", "value": 0.5, "rank": 0})"));
  EXPECT_EQ(run.ending("far"), "wrong-result reproduced");
  EXPECT_EQ(run.ending("expect"), "wrong-result reproduced");
  EXPECT_EQ(run.ending("nested"), "failed reproduced");
  EXPECT_EQ(run.ending("raised"), "failed reproduced");
  EXPECT_EQ(run.ending("hang"), "timed-out reproduced") << run;
  EXPECT_EQ(run.ending("skip"), "error");
  EXPECT_THAT(capture({.arguments = {"sh", "-c", run.cell("raised")["command"]}}).errors,
              HasSubstr("size of tensor a"));
}

TEST_F(CppCase, RunsOnABareLibTorchWherePythonCasesAreSkipped) {
  const fs::path prefix = torch_prefix();
  const bool conda = fs::exists(prefix / "conda-meta");
  const fs::path package = trim(output_of(
      {.arguments = {prefix / "bin/python", "-c",
                     "import sysconfig; print(sysconfig.get_path('purelib') + '/torch')"}},
      "find torch"));
  make_folders(home() / "libtorch");
  for (const char* part : {"lib", "include"})
    fs::create_symlink((conda ? prefix : package) / part, home() / "libtorch" / part);
  set_variable("TORCHREPRO_CACHE", home() / "cache");

  write_case("[variants.fixed]", "int main() {}", "case.cpp");
  const Outputs run = run_demo({"--torch", "libtorch"});
  EXPECT_EQ(run.ending("fixed"), "passed passed") << run;
  EXPECT_EQ(run.cell("fixed")["torch"], kTorch);
  EXPECT_EQ(torchrepro({"run", "partition_kwargs", "--torch", "./libtorch"}).status, 77);
}

}  // namespace
}  // namespace torchrepro
