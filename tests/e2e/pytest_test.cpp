// Tests the real pytest with real torch. `ci/test` installs both before the tests start.

#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

using Pytest = Sandbox;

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
