#include <csignal>

#include "commands/commands.hpp"
#include "e2e/quick_cases.hpp"

namespace torchrepro {
namespace {

class Reuse : public QuickCases {
 protected:
  Reuse() {
    write_file(home() / "lib/helper.py", "");
    write_quick_case("[variants.fixed]", R"py(
import torch
sys.path.append(str(HOME / "lib"))
import helper
open(HOME / "runs", "a").write("x")
assert not (HOME / "fail").exists()
)py");
  }

  // Both by its own word and by what happened.
  bool is_reused(Strings options = {}) {
    const size_t before = read_tail(home() / "runs", 1000).size();
    options.emplace_back("--reuse");
    const Outputs ran = run(options);
    const bool cached = ran.cell("fixed")["cached"];
    EXPECT_EQ(read_tail(home() / "runs", 1000).size() == before, cached) << ran;
    EXPECT_EQ(ran.out.find("1 reused") != std::string::npos, cached);
    return cached;
  }
};

TEST_F(Reuse, KeepsAGreenResultOnlyOnRequestAndWithoutImportingTorch) {
  append_to_file(torch() / "__init__.py",
                 "import os\nopen(os.environ['HOME_OF_TEST'] + '/imported', 'w')\n");
  EXPECT_FALSE(is_reused());
  fs::remove(home() / "imported");
  touch(home() / "demo/case.py");
  EXPECT_TRUE(is_reused());
  EXPECT_FALSE(fs::exists(home() / "imported"));
  EXPECT_EQ(run().cell("fixed")["cached"], false);
}

TEST_F(Reuse, EndsWithAChangeToAnythingThatTheCellDependsOn) {
  EXPECT_FALSE(is_reused());
  for (const fs::path& file :
       {home() / "demo/case.py", home() / "demo/case.toml", home() / "demo/.data",
        home() / "lib/helper.py", home() / "lib/optional.py", torch() / "__init__.py",
        torch() / "../new_package.py"}) {
    append_to_file(file, "\n");
    EXPECT_FALSE(is_reused()) << file;
    EXPECT_TRUE(is_reused()) << file;
  }
  set_variable("MKL_CBWR", "AVX2");
  EXPECT_FALSE(is_reused());
  set_variable("OLDPWD", "/elsewhere");
  EXPECT_TRUE(is_reused());
  EXPECT_FALSE(is_reused({"--fresh"}));
  EXPECT_FALSE(is_reused({"--repeat", "2"}));
  EXPECT_FALSE(is_reused({"--env", "TORCH_LOGS=x"}));
  EXPECT_FALSE(is_reused({"--timeout", "99"}));
}

TEST_F(Reuse, SeesIntoAnEditableTorch) {
  make_folders(home() / "checkout");
  fs::rename(torch(), home() / "checkout/torch");
  write_file(torch().parent_path() / "editable.pth", (home() / "checkout").string());
  EXPECT_FALSE(is_reused());
  EXPECT_TRUE(is_reused());
  write_file(home() / "checkout/torch/lib/libtorch_cpu.so", "built again");
  EXPECT_FALSE(is_reused());
}

TEST_F(Reuse, NeverOutlivesARedResultOrAnEditDuringTheRun) {
  EXPECT_FALSE(is_reused());
  write_file(home() / "fail", "");
  EXPECT_EQ(run().status, 1);
  EXPECT_FALSE(is_reused());
  fs::remove(home() / "fail");
  append_to_file(home() / "demo/case.py", "open(helper.__file__, 'w').write('#')\n");
  EXPECT_FALSE(is_reused());
  EXPECT_FALSE(is_reused());
}

TEST_F(Reuse, WatchesPreloadedModulesAndTrustsNoRunThatLostAFileOrCrashed) {
  edit("case.toml", "[", "preload = ['helper']\n[");
  append_to_file(home() / "demo/case.toml",
                 "\n[env]\nPYTHONPATH = \"" + (home() / "lib").string() + "\"");
  EXPECT_FALSE(is_reused());
  EXPECT_TRUE(is_reused());
  write_file(home() / "lib/helper.py", "import pathlib");
  EXPECT_FALSE(is_reused());

  write_file(home() / "demo/data", "");
  append_to_file(home() / "demo/case.py", "(HOME / 'demo/data').unlink(missing_ok=True)\n");
  EXPECT_FALSE(is_reused());
  EXPECT_FALSE(is_reused());

  write_quick_case("variants.fixed.fails = [{ signal = 'SIGABRT' }]",
                   "open(HOME / 'runs', 'ab', 0).write(b'x')\nos.abort()");
  EXPECT_EQ(run().ending("fixed"), "crashed reproduced");
  EXPECT_FALSE(is_reused());
}

TEST_F(Reuse, ResumesARunThatWasKilled) {
  write_quick_case("[variants]\nfirst = {}\nsecond = {}", R"py(
if VARIANT == "second" and not (HOME / "began").exists():
    (HOME / "began").touch()
    time.sleep(600)
)py");
  {
    const Child killed(command({"run", "demo", "--torch", "./venv", "-j", "1"}), home() / "log");
    ASSERT_TRUE(appears("began"));
  }
  const Outputs resumed = run({"--reuse"});
  EXPECT_EQ(resumed.status, 0) << resumed;
  EXPECT_EQ(resumed.cell("first")["cached"], true);
  EXPECT_EQ(resumed.cell("second")["cached"], false);
}

}  // namespace
}  // namespace torchrepro
