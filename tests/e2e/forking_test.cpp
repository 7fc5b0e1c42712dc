// Tests that a forked rank behaves like a new process, and that a new process is used where it
// would not.

#include <fmt/format.h>

#include <set>

#include "config.hpp"
#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

using RealForks = Sandbox;
using Forks = FakeTorchCase;

nlohmann::json record_of(const Outputs& run, const std::string& variant) {
  return run.cell(variant)["records"][0]["value"];
}

TEST_F(RealForks, EachHasItsOwnRandomStateAndScratchFolder) {
  write_case("preload = ['numpy.random', 'tempfile']\n[variants]\na = {}\nb = {}", R"py(
import os, random, tempfile, numpy, torch, torchrepro
torchrepro.record("drawn", [random.random(), numpy.random.rand(), torch.rand(2), tempfile.gettempdir()])
torchrepro.check("scratch", tempfile.gettempdir() == os.getcwd())
)py");
  const Outputs run = run_demo();
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.cell("a")["forked"], true);
  for (size_t i = 0; i < 4; ++i) EXPECT_NE(record_of(run, "a")[i], record_of(run, "b")[i]) << i;
}

TEST_F(RealForks, APreloadThatHidesTheFailureIsFlaky) {
  write_case(R"(preload = ["torch._dynamo"]
    variants.broken.fails = [{ type = "AttributeError", message = "checkpoint" }])",
             "import torch\ntorch.utils.checkpoint");
  const Outputs run = run_demo({"--torch", "2.7.1"});
  EXPECT_EQ(run.ending("broken"), "failed flaky");
  EXPECT_THAT(run.out, AllOf(HasSubstr("forked: not-reproduced"), HasSubstr("new: reproduced")));
}

TEST_F(Forks, CellsShareAnInterpreterOnlyIfTheirVariablesMatch) {
  append_to_file(torch() / "__init__.py", "import os\nseen = [os.getpid(), os.getenv('MODE')]\n");
  const std::string source = "import torch, torchrepro\ntorchrepro.record('seen', torch.seen)";
  for (const char* name : {"a", "b", "c"}) {
    write_file(home() / "demo" / name / "case.py", source);
    write_file(
        home() / "demo" / name / "case.toml",
        std::string("env.MODE = '") + (*name == 'c' ? "y" : "x") + "'\n[variants." + name + "]");
  }
  const Outputs forked = run();
  EXPECT_EQ(record_of(forked, "a"), record_of(forked, "b")) << forked;
  EXPECT_EQ(record_of(forked, "c")[1], "y");
  const Outputs fresh = run({"--fresh"});
  EXPECT_NE(record_of(fresh, "a"), record_of(fresh, "b"));
  EXPECT_EQ(fresh.cell("a")["forked"], false);
}

TEST_F(Forks, AForkedRankExitsAsANewProcessDoes) {
  write_python_case(R"([variants]
    status.fails = [{ type = "SystemExit", message = "^7$" }]
    handler = {}
    unflushed = {}
    finaliser.fails = [{ signal = "SIGABRT" }]
    late_thread.fails = [{ check = "late" }]
    pool = {})",
                    R"py(
import atexit, multiprocessing, threading
class Bomb:
    def __del__(self, abort=os.abort): abort()
class Point: pass
def make(_): return Point()
if __name__ == "__main__":
    if VARIANT == "status": sys.exit(7)
    if VARIANT == "handler": atexit.register(torchrepro.record, "handler", "ran")
    if VARIANT == "unflushed": (file := open(HOME / "written", "a")).write("x")
    if VARIANT == "finaliser": bomb = Bomb()
    if VARIANT == "late_thread": threading.Timer(0.1, torchrepro.check, ["late", False]).start()
    if VARIANT == "pool":
        with multiprocessing.get_context("spawn").Pool(1) as pool: pool.map_async(make, [1]).get(60)
)py");
  append_to_file(torch() / "__init__.py", "import multiprocessing\n");
  for (const bool forked : {true, false}) {
    const Outputs ended = run(forked ? Strings{} : Strings{"--fresh"});
    EXPECT_EQ(ended.status, 0) << ended;
    for (const nlohmann::json& cell : ended.cells) EXPECT_EQ(cell["forked"], forked);
    EXPECT_EQ(record_of(ended, "handler"), "ran");
  }
  EXPECT_EQ(read_file(home() / "written"), "xx");
}

TEST_F(Forks, ACaseThatChangesHowTorchIsImportedGetsANewProcess) {
  append_to_file(torch() / "__init__.py", "import os, wave\nmode = os.getenv('MODE')\n");
  write_python_case(
      "[variants]\nbefore = {}\nby_name = {}\nafter = {}\nshadow = {}\nworker = {}\nstub = "
      "{}\nputenv = {}",
      R"py(
if VARIANT in ("before", "by_name"): os.environ["MODE"] = "set"
if VARIANT == "putenv": os.putenv("OMP_NUM_THREADS", "2")
if VARIANT == "stub": sys.modules["wave"] = time
if VARIANT == "worker":
    if os.fork(): sys.exit(os.wait()[1])
    os.environ["MODE"] = "set"
if VARIANT == "shadow": sys.path.insert(0, str(HOME / "own"))
if VARIANT == "by_name":
    import importlib
    torch = importlib.import_module("torch")
else:
    import torch
os.environ["MODE"] = "set"
torchrepro.record("seen", [torch.mode, hasattr(torch.wave, "mine")])
)py");
  write_file(home() / "own/wave.py", "mine = 1");
  const Outputs ran = run({"--jobs", "1"});
  EXPECT_THAT(ran.err, HasSubstr("it sets MODE before it imports torch"));
  EXPECT_EQ(record_of(ran, "before")[0], "set");
  EXPECT_EQ(record_of(ran, "by_name")[0], "set");
  EXPECT_EQ(record_of(ran, "shadow")[1], true);
  EXPECT_EQ(record_of(ran, "worker")[0], "set");
  EXPECT_EQ(ran.cell("putenv")["forked"], false);
  EXPECT_EQ(ran.cell("stub")["forked"], false);
  EXPECT_EQ(ran.cell("after")["forked"], true);
}

TEST_F(Forks, NothingIsForkedAfterAnImportThatStartsAThreadOrReadsTheRank) {
  const std::string module = read_file(torch() / "__init__.py");
  write_python_case("[variants.fixed]", "import torch");
  for (const auto& [on_import, note] :
       {std::pair{"import threading\nthreading.Thread(target=threading.Event().wait, "
                  "daemon=True).start()",
                  "its imports start a thread"},
        {"import os\nos.getenv('RANK')", "reads RANK on import"}}) {
    write_file(torch() / "__init__.py", module + on_import);
    const Outputs ran = run();
    EXPECT_THAT(ran.err, HasSubstr(note));
    EXPECT_EQ(ran.ending("fixed"), "passed passed");
    EXPECT_EQ(ran.cell("fixed")["forked"], false);
  }
}

TEST_F(Forks, ATimeoutInsideTheImportOfTorchIsNoHangOfTheCase) {
  append_to_file(torch() / "__init__.py",
                 "import os, time\nif 'RANK' in os.environ: time.sleep(600)\n");
  write_python_case("variants.broken.fails = [{ waits_in = 'main' }]",
                    "def main(): import torch\nmain()");
  const Outputs ran = run({"--fresh", "--timeout", "2"});
  EXPECT_EQ(ran.ending("broken"), "error");
  EXPECT_THAT(ran.out, HasSubstr("while torch was being imported"));
}

TEST_F(Forks, EveryCellStillRunsIfTheWarmInterpreterIsKilled) {
  append_to_file(torch() / "__init__.py", "import os\nimporter = os.getpid()\n");
  write_python_case("[variants]\nkiller = {}\nnext = {}", R"py(
import torch
if VARIANT == "killer" and torch.importer != os.getpid():
    os.kill(torch.importer, 9)
    time.sleep(600)
)py");
  const Outputs ran = run({"--jobs", "1"});
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_THAT(ran.err, HasSubstr("a warm interpreter was lost"));
  EXPECT_EQ(ran.cell("killer")["forked"], false);
  EXPECT_EQ(ran.cell("next")["forked"], true);
}

TEST_F(Forks, TheTestsOfOneCtestShareAnInterpreterThatEndsWithIt) {
  append_to_file(torch() / "__init__.py", "import os\nimporter = os.getpid()\n");
  write_python_case("ranks = [1, 2]\n[variants.fixed]",
                    "import torch\nprint(torch.importer, file=open(HOME / 'importers', 'a'))");
  write_file(home() / "CTestTestfile.cmake",
             fmt::format("set(torchrepro [[{}]])\nset(torchrepro_test_root [[{}]])\n"
                         "include([[{}/packaging/cmake/discover.cmake]])\n"
                         "torchrepro_discover(FROM [[{}]] DIR demo TORCH ./venv RESULTS results "
                         "GPUS NONE)\n",
                         TORCHREPRO_PROGRAM, home().string(), config::kRoot, home().string()));
  const Captured tests = capture(command_of(TORCHREPRO_CTEST, {"--output-on-failure"}));
  ASSERT_TRUE(tests.status.ok()) << tests.output;
  const Strings importers = lines_of(read_file(home() / "importers"));
  ASSERT_EQ(importers.size(), 3U);
  EXPECT_THAT(importers, testing::Each(importers.front()));
  EXPECT_TRUE(wait_until([&] { return !fs::exists("/proc/" + importers.front()); }));
}

TEST_F(Forks, ASharedInterpreterIsNotUsedAfterAChangeOfTorchOrOfAVariable) {
  append_to_file(torch() / "__init__.py", "import os\nimporter = os.getpid()\n");
  write_python_case("[variants.fixed]",
                    "import torch\nprint(torch.importer, file=open(HOME / 'importers', 'a'))");
  const Captured runs = capture(wrapped_in({"sh", "-ec", R"sh(export TORCHREPRO_SHARE_WITH=$$
"$@"; "$@"; "$@" --env MODE=x
kill -9 "$(head -n 1 importers)"; "$@"
echo '# This is an edit.' >>"$0"; "$@")sh",
                                            torch() / "__init__.py"},
                                           command({"run", "demo", "--torch", "./venv"})));
  ASSERT_TRUE(runs.status.ok()) << runs.describe_failure();
  const Strings importers = lines_of(read_file(home() / "importers"));
  ASSERT_EQ(importers.size(), 5U);
  EXPECT_EQ(importers[0], importers[1]);
  EXPECT_EQ(std::set(importers.begin(), importers.end()).size(), 4U);
}

TEST_F(Forks, EachRepeatHasItsOwnHashSeed) {
  write_python_case("[variants.fixed]", "print(hash('a'), file=open(HOME / 'hashes', 'a'))");
  EXPECT_EQ(run({"--repeat", "2", "--jobs", "1"}).ending("fixed"), "passed passed");
  const Strings hashes = lines_of(read_file(home() / "hashes"));
  EXPECT_NE(hashes.front(), hashes.back());
}

}  // namespace
}  // namespace torchrepro
