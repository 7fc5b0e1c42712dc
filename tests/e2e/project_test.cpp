// Tests torchrepro.toml, and torchrepro_add_cases under the real CMake and CTest.

#include <fmt/format.h>

#include "config.hpp"
#include "e2e/fake_torch_case.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

class OwnProject : public FakeTorchCase {
 protected:
  OwnProject() {
    write_python_case("ranks = [1, 2, 4]\n[variants.fixed]", "");
    make_folders(home() / "ours");
    fs::rename(home() / "demo", home() / "ours/strict_zip");
    write_file(home() / "torchrepro.toml", "cases = 'ours'\ntorch = ['venv']\nranks = [2]\n");
  }

  // Returns "CASE TORCH RANKS" for each cell.
  [[nodiscard]] std::string cells_of(Strings arguments, const std::string& from = ".") const {
    arguments.insert(arguments.end(), {"--json", "-"});
    Command call = command(arguments);
    call.folder /= from;
    const nlohmann::json results = nlohmann::json::parse(output_of(call, "run"));
    Strings cells;
    for (const auto& cell : results.at("cells")) {
      cells.push_back(fmt::format("{} {} {}", cell.value("case", ""), cell.value("torch", ""),
                                  cell.value("ranks", 0)));
    }
    return join(cells, "; ");
  }

  // Returns CMake's errors if it fails, and otherwise CTest's output.
  [[nodiscard]] std::string under_ctest(const std::string& calls) const {
    write_file(home() / "CMakeLists.txt",
               fmt::format("cmake_minimum_required(VERSION 3.25)\nproject(own NONE)\n"
                           "add_executable(torchrepro::torchrepro IMPORTED)\n"
                           "set_property(TARGET torchrepro::torchrepro PROPERTY IMPORTED_LOCATION "
                           "[[{}]])\ninclude([[{}/packaging/cmake/add_cases.cmake]])\n"
                           "enable_testing()\n{}\n",
                           TORCHREPRO_PROGRAM, config::kRoot, calls));
    Command call = command_of(fs::path(TORCHREPRO_CTEST).replace_filename("cmake"),
                              {"-B", "build", "-DCMAKE_MAKE_PROGRAM=true"});
    if (const Captured configured = capture(call); !configured.status.ok())
      return configured.errors;
    call.arguments = {TORCHREPRO_CTEST, "--test-dir", "build", "--output-on-failure"};
    return capture(call).output;
  }
};

TEST_F(OwnProject, GivesTheDefaultsFromAnyFolderBelowIt) {
  EXPECT_EQ(cells_of({"run"}), "strict_zip 2.9.1 2");
  EXPECT_EQ(cells_of({"run", "strict_zip", "--ranks", "1"}, "ours/strict_zip"),
            "strict_zip 2.9.1 1");
  EXPECT_THAT(torchrepro({"run"}).err,
              HasSubstr("taking cases, torch, ranks from torchrepro.toml"));

  EXPECT_FALSE(fs::exists(home() / "ours/strict_zip/.torchrepro"));

  // The project's rank counts do not apply to a script.
  write_file(home() / "script.py", "import os, torch\nassert 'RANK' not in os.environ");
  EXPECT_EQ(cells_of({"run", "script.py"}), "script.py 2.9.1 1");

  EXPECT_THAT(torchrepro({"list"}).out, Not(HasSubstr("partition_kwargs")));
  EXPECT_THAT(torchrepro({"list", "--no-project"}).out, HasSubstr("partition_kwargs"));
  make_folders(home() / "ours/.git");
  Command inside = command({"list"});
  inside.folder /= "ours";
  EXPECT_THAT(output_of(inside, "list"), HasSubstr("partition_kwargs"));
}

TEST_F(OwnProject, NewWritesIntoItsCasesAndMatchSearchesThem) {
  ASSERT_EQ(torchrepro({"new", "mine"}).status, 0);
  write_file(home() / "ours/mine/case.toml",
             "[variants.broken]\nfails = { type = 'KeyError', message = 'our own' }");
  write_file(home() / "log", "KeyError: 'our own'\n");
  EXPECT_THAT(torchrepro({"match", "log"}).out, HasSubstr("mine"));
}

TEST_F(OwnProject, CtestUsesTheProjectsDefaultsUnlessTheCallOverridesThem) {
  EXPECT_THAT(
      under_ctest("torchrepro_add_cases()\n"
                  "torchrepro_add_cases(DIR ours PREFIX more/ TORCH ./venv RANKS 1 GPUS 2 4)"),
      AllOf(HasSubstr("100% tests passed"), HasSubstr("out of 4"), HasSubstr("/ranks-2"),
            HasSubstr("more/strict_zip/torch-._venv/gpus-4 (Skipped)")));
}

TEST_F(OwnProject, ACallThatDefinesNoTestsIsAnError) {
  EXPECT_THAT(under_ctest("torchrepro_add_cases(DIR gone)"), HasSubstr("there is no folder"));
  EXPECT_THAT(under_ctest(R"cmake(torchrepro_add_cases(DIR "${UNSET}"))cmake"),
              HasSubstr("DIR is empty"));
  EXPECT_THAT(under_ctest("torchrepro_add_cases(RANKS two)"), HasSubstr("takes counts or NONE"));
  EXPECT_THAT(under_ctest("torchrepro_add_cases(RANKS 3)"),
              AllOf(HasSubstr("no case runs at RANKS 3"), HasSubstr("1 tests failed")));
  write_file(home() / "ours/strict_zip/case.toml", "rank = 1");
  EXPECT_THAT(under_ctest("torchrepro_add_cases()"),
              AllOf(HasSubstr(R"(did you mean "ranks")"), HasSubstr("1 tests failed")));
}

TEST_F(OwnProject, ATestThatFailsWithoutACellLeavesNoGreenReport) {
  for (const auto& [arguments, headline] : {std::pair{"GPUS 1 REQUIRE_GPUS", "1 could not run"},
                                            {"TORCH ./venv ./gone", "the run is unfinished"},
                                            {"GROUP misspelt", "the run is unfinished"},
                                            {"GPUS 1", "all as expected"}}) {
    const std::string tests = under_ctest(fmt::format("torchrepro_add_cases({})", arguments));
    Command report = command({"report", "--markdown", "-"});
    report.variables["TORCHREPRO_RESULTS"] = "build/torchrepro-results";
    EXPECT_EQ(first_line(output_of(report, "report")), std::string("# torchrepro: ") + headline)
        << tests;
  }
}

using Help = Sandbox;

TEST_F(Help, EveryCommandHasAnExampleWhoseOptionsItKnows) {
  EXPECT_EQ(torchrepro({"--version"}).out, std::string("torchrepro ") + config::kVersion + "\n");
  const std::string help = torchrepro({"--help"}).out;
  const Strings names = Pattern(R"((?m)^  ([a-z]+)  )").all_in(help);
  ASSERT_GE(names.size(), 15U) << help;
  for (const std::string& name : names) {
    const std::string own = torchrepro({name, "--help"}).out;
    const size_t examples = own.find("Example");
    ASSERT_NE(examples, std::string::npos) << own;
    EXPECT_THAT(own.substr(examples), HasSubstr("torchrepro " + name));
    for (const std::string& call : Pattern("torchrepro (.*)").all_in(own.substr(examples))) {
      const std::string before_the_command = call.substr(0, call.find(" -- "));
      for (const std::string& option : Pattern(R"( (--\w[\w-]*))").all_in(before_the_command))
        EXPECT_THAT(own.substr(0, examples), HasSubstr(option)) << call;
    }
  }
}

}  // namespace
}  // namespace torchrepro
