// Tests the real pytest with real torch. `ci/test` installs both before the tests start.

#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

using Pytest = Sandbox;

TEST_F(Pytest, AFailedTestCountsEvenIfItsStatusIsDroppedButNotIfAnotherTestRanIt) {
  const std::string test = "import pytest\ndef test_sum(): assert 1 + 1 == 3\n";
  write_file(home() / "drops.py", test + "if __name__ == '__main__': pytest.main([__file__])");
  write_file(home() / "exits.py",
             test + "if __name__ == '__main__': exit(pytest.main([__file__]))");
  write_file(home() / "nests.py", R"py(
import subprocess, sys, pytest
def test_in_this_process(): assert pytest.main(["drops.py"]) == 1
def test_in_another(): assert subprocess.run([sys.executable, "-m", "pytest", "drops.py"]).returncode
if __name__ == "__main__": pytest.main([__file__])
)py");
  write_case("[variants.fixed]", test + "if __name__ == '__main__': pytest.main([__file__])");
  set_variable("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
  const Outputs outputs = call_with_json({"run", "--torch", kTorch, "--with", "pytest>=8",
                                          "drops.py", "exits.py", "nests.py", "demo"});
  ASSERT_EQ(outputs.cells.size(), 4U) << outputs;
  for (const nlohmann::json& cell : outputs.cells) {
    EXPECT_EQ(cell["verdict"], cell["case"] == "nests.py" ? "passed" : "regressed") << cell;
    if (cell["case"] == "nests.py") continue;
    EXPECT_THAT(cell["failure"]["test"].get<std::string>(), HasSubstr("::test_sum"));
  }
  EXPECT_THAT(outputs.out, HasSubstr("drops.py::test_sum"));
}

TEST_F(Pytest, AFailedCheckHidesNoOtherTestAndAnExitHidesNone) {
  write_file(home() / "test_x.py", R"py(
import os, pytest, threading, torchrepro
def test_stops(): pytest.exit("enough", returncode=0)
def test_thread():
    def work(): assert False, "in the thread"
    thread = threading.Thread(target=work); thread.start(); thread.join()
def test_check(): torchrepro.check("loss", False)
def test_raises(): raise KeyError("second")
def test_leaves(): os._exit(0)
)py");
  const auto cell_of = [this](const char* tests) {
    return call_with_json(
               {"run", "--torch", kTorch, "--with", "pytest>=8", "--", "pytest", "-k", tests})
        .cell("");
  };
  const nlohmann::json failure = cell_of("check or raises")["failure"];
  EXPECT_EQ(failure["test"], "test_x.py::test_check");
  EXPECT_EQ(failure["other_tests"].dump(), R"(["test_x.py::test_raises"])");
  EXPECT_THAT(torchrepro({"show"}).out, HasSubstr("test_raises: KeyError"));
  EXPECT_THAT(cell_of("leaves")["reason"], HasSubstr("status 0, in test_x.py::test_leaves"));
  EXPECT_THAT(cell_of("stops")["reason"], HasSubstr("in the middle of its tests"));
  EXPECT_THAT(cell_of("thread")["reason"], HasSubstr("AssertionError: in the thread"));
}

TEST_F(Pytest, FailedAndSkippedTestsAreNamed) {
  write_file(home() / "test_x.py", R"py(
import pytest
def test_passes(): pass
def test_first(): raise KeyError("first")
def test_second(): raise ValueError("second")
@pytest.mark.xfail
def test_skipped(): raise OSError
)py");
  const auto cell_of = [this](const char* tests) {
    return call_with_json({"run", "--torch", kTorch, "--with", "pytest>=8", "--", "pytest", tests})
        .cell("");
  };
  const nlohmann::json cell = cell_of("test_x.py");
  EXPECT_EQ(cell["failure"]["test"], "test_x.py::test_first");
  EXPECT_EQ(cell["failure"]["chain"][0]["frames"].back()["line"], 4);
  ASSERT_EQ(cell["failure"]["others"].size(), 1U);
  EXPECT_EQ(cell["failure"]["others"][0][0]["type"], "ValueError");
  EXPECT_THAT(cell["failure"]["other_tests"][0].get<std::string>(), HasSubstr("::test_"));
  EXPECT_EQ(cell["skipped_tests"].dump(), R"(["test_x.py::test_skipped"])");
  EXPECT_EQ(cell_of("test_x.py::test_skipped")["verdict"], "skipped");
}

}  // namespace
}  // namespace torchrepro
