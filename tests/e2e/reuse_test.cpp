// Tests that --reuse sees the inputs that only a real process reveals. The rules of reuse have unit
// tests in harness/workflows/run/runner_test.cpp.

#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

class Reuse : public FakeTorchCase {
 protected:
  Reuse() {
    write_file(home() / "lib/helper.py", "");
    write_python_case("[variants.fixed]", R"py(
import torch
sys.path.append(str(HOME / "lib"))
import helper
open(HOME / "runs", "a").write("x")
)py");
  }

  // Runs with --reuse, and checks the result's `cached` against whether the case ran.
  bool is_reused() {
    const size_t before = read_tail(home() / "runs", 1000).size();
    const Outputs ran = run({"--reuse"});
    const bool cached = ran.cell("fixed")["cached"];
    EXPECT_EQ(read_tail(home() / "runs", 1000).size() == before, cached) << ran;
    return cached;
  }
};

TEST_F(Reuse, AResultIsReusedWithoutImportingTorch) {
  append_to_file(torch() / "__init__.py",
                 "import os\nopen(os.environ['HOME_OF_TEST'] + '/imported', 'w')\n");
  EXPECT_FALSE(is_reused());
  fs::remove(home() / "imported");
  touch(home() / "demo/case.py");
  EXPECT_TRUE(is_reused());
  EXPECT_FALSE(fs::exists(home() / "imported"));
}

TEST_F(Reuse, AChangeToAModuleOrAVariableRunsTheCellAgain) {
  EXPECT_FALSE(is_reused());
  for (const fs::path& file : {home() / "lib/helper.py", home() / "lib/optional.py",
                               torch() / "__init__.py", torch() / "../new_package.py"}) {
    append_to_file(file, "\n");
    EXPECT_FALSE(is_reused()) << file;
    EXPECT_TRUE(is_reused()) << file;
  }
  set_variable("MKL_CBWR", "AVX2");
  EXPECT_FALSE(is_reused());
  set_variable("OLDPWD", "/elsewhere");
  EXPECT_TRUE(is_reused());
}

TEST_F(Reuse, ARebuildOfAnEditableTorchRunsTheCellAgain) {
  make_folders(home() / "checkout");
  fs::rename(torch(), home() / "checkout/torch");
  write_file(torch().parent_path() / "editable.pth", (home() / "checkout").string());
  EXPECT_FALSE(is_reused());
  EXPECT_TRUE(is_reused());
  write_file(home() / "checkout/torch/lib/libtorch_cpu.so", "built again");
  EXPECT_FALSE(is_reused());
}

TEST_F(Reuse, AChangeToAPreloadedModuleRunsTheCellAgain) {
  edit("case.toml", "[", "preload = ['helper']\n[");
  append_to_file(home() / "demo/case.toml",
                 "\n[env]\nPYTHONPATH = \"" + (home() / "lib").string() + "\"");
  EXPECT_FALSE(is_reused());
  EXPECT_TRUE(is_reused());
  write_file(home() / "lib/helper.py", "import pathlib");
  EXPECT_FALSE(is_reused());
}

TEST_F(Reuse, ACrashIsNotReusedBecauseItsImportsAreUnknown) {
  write_python_case("variants.fixed.fails = [{ signal = 'SIGABRT' }]",
                    "open(HOME / 'runs', 'ab', 0).write(b'x')\nos.abort()");
  EXPECT_EQ(run().ending("fixed"), "crashed reproduced");
  EXPECT_FALSE(is_reused());
}

TEST_F(Reuse, ResumesARunThatWasKilled) {
  write_python_case("[variants]\nfirst = {}\nsecond = {}", R"py(
if VARIANT == "second" and not (HOME / "began").exists():
    (HOME / "began").touch()
    time.sleep(600)
)py");
  {
    const Child killed(command({"run", "demo", "--torch", "./venv", "-j", "1"}), home() / "log");
    ASSERT_TRUE(wait_for_file("began"));
  }
  const Outputs resumed = run({"--reuse"});
  EXPECT_EQ(resumed.status, 0) << resumed;
  EXPECT_EQ(resumed.cell("first")["cached"], true);
  EXPECT_EQ(resumed.cell("second")["cached"], false);
}

}  // namespace
}  // namespace torchrepro
