// Tests how a Python case is run and reported.

#include <csignal>

#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

using PythonCase = FakeTorchCase;
using RealPythonCase = Sandbox;

TEST_F(PythonCase, EachWayOfEndingGetsItsOwnOutcome) {
  write_case(R"(
    [variants]
    hidden.fails = [{ type = "KeyError", message = "inner", raised_in = "hidden" }]
    printed.fails = [{ type = "KeyError", message = "inner" }]
    crash.fails = [{ signal = "SIGSEGV" }]
    other_crash.fails = [{ signal = "SIGSEGV", prints = "never printed" }]
    hard_exit = {}
    clean_exit = {}
    caught_check = {}
    in_thread.fails = [{ type = "KeyError", message = "inner" }]
    in_spawned.fails = [{ check = "loss" }]
    pickles_late = {}
    truthy = {}
    unknown = {})",
             R"py(
import ctypes, multiprocessing, os, pickle, sys, threading, torchrepro
def hidden():
    try:
        raise KeyError("inner")
    except KeyError:
        raise RuntimeError("outer \udc80 \x1b[2J") from None
def printed():
    print("Traceback (most recent call last):\nKeyError: 'inner'", file=sys.stderr)
    sys.exit(1)
def crash(): ctypes.string_at(0)
def other_crash(): crash()
def hard_exit(): os._exit(9)
def clean_exit(): sys.exit(0)
def caught_check():
    try:
        torchrepro.check("loss", False)
    except AssertionError:
        pass
def in_thread(): threading.Thread(target=hidden).start()
def in_spawned(): multiprocessing.get_context("spawn").Process(target=caught_check).start()
def pickles_late(): threading.Timer(0.2, pickle.dumps, [hidden]).start()
def truthy(): torchrepro.check("loss", [False])
if __name__ == "__main__":
    globals()[torchrepro.variant(*globals())]()
)py");
  const Outputs run = run_demo({"--torch", "./venv"});
  EXPECT_EQ(run.status, 3) << run;
  EXPECT_EQ(run.ending("hidden"), "failed reproduced");
  EXPECT_EQ(run.ending("printed"), "failed different-failure");
  EXPECT_EQ(run.ending("crash"), "crashed reproduced");
  EXPECT_EQ(run.ending("other_crash"), "crashed different-failure");
  EXPECT_EQ(run.ending("hard_exit"), "failed regressed");
  EXPECT_EQ(run.ending("clean_exit"), "passed passed");
  EXPECT_EQ(run.ending("caught_check"), "wrong-result regressed");
  EXPECT_EQ(run.ending("in_thread"), "failed reproduced");
  EXPECT_EQ(run.ending("in_spawned"), "wrong-result reproduced");
  EXPECT_EQ(run.ending("pickles_late"), "passed passed");
  EXPECT_EQ(run.ending("truthy"), "error");
  EXPECT_EQ(run.ending("unknown"), "error");
  EXPECT_THAT(torchrepro({"show", "demo", "--variant", "crash"}).out, HasSubstr("in crash"));
  EXPECT_THAT(torchrepro({"show", "demo", "--variant", "hidden"}).out,
              AllOf(HasSubstr("preceded by KeyError"), Not(HasSubstr("\x1b"))));
}

TEST_F(RealPythonCase, CheckCloseComparesTensorsAndRecordsAreKept) {
  write_case("[variants]\nclose = {}\nnan = {}\nmissing = {}\nhollow = {}", R"py(
import sys, torch, torchrepro
one = torch.ones(2)
torchrepro.record("values", {"one": one, "nan": float("nan"), "bench": torchrepro.bench("b", lambda: 7)})
torchrepro.check_close("c", *{
    "close": (one + 1e-7, one), "nan": (one * float("nan"), one),
    "missing": ([None], [one]), "hollow": ([None], [None]),
}[sys.argv[1]])
)py");
  const Outputs run = run_demo();
  EXPECT_EQ(run.ending("close"), "passed passed");
  EXPECT_EQ(run.ending("nan"), "wrong-result regressed");
  EXPECT_EQ(run.ending("missing"), "wrong-result regressed");
  EXPECT_EQ(run.ending("hollow"), "error");
  const nlohmann::json& close = run.cell("close");
  EXPECT_EQ(close["records"][0]["value"],
            nlohmann::json::parse(R"({"one": [1, 1], "nan": "nan", "bench": 7})"));
  EXPECT_EQ(close["checks"], 1);
  EXPECT_EQ(close["torch"], kTorch);
  EXPECT_THAT(close["env"]["python"].get<std::string>(), testing::StartsWith("3."));
  EXPECT_TRUE(close["env"]["numpy"].is_string());
}

TEST_F(RealPythonCase, TheRootCauseIsReportedThoughItsPeerFailsFirst) {
  write_case("ranks = [2]\n[variants.fixed]", R"py(
import os, time, torch, torch.distributed as dist
dist.init_process_group("gloo")
dist.barrier()
if os.environ["RANK"] == "1":
    try:
        torch.ones(2) + torch.ones(3)
    except RuntimeError as error:
        print(error, flush=True)  # Under torchrun, this rank is stopped before it raises.
        dist.destroy_process_group()
        time.sleep(1)
        raise
dist.all_reduce(torch.ones(1))
)py");
  const Outputs run = run_demo();
  EXPECT_EQ(run.cell("fixed")["failure"]["rank"], 1) << run;
  EXPECT_THAT(run.out, AllOf(HasSubstr("size of tensor a"), Not(HasSubstr("by peer"))));
  EXPECT_THAT(
      torchrepro({"show", "--cell", "1"}).out,
      AllOf(HasSubstr("Root cause, on rank 1"), HasSubstr("Rank 0, "), HasSubstr("by peer")));

  const Captured by_hand = capture({.arguments = {"sh", "-c", run.cell("fixed")["command"]}});
  EXPECT_FALSE(by_hand.status.ok());
  EXPECT_THAT(by_hand.output, HasSubstr("size of tensor a"));
}

TEST_F(RealPythonCase, CellsThatRunAtOnceMeetOnlyTheirOwnRanks) {
  write_case("ranks = [2]\n[variants]\na = {}\nb = {}\nc = {}", R"py(
import os, sys, torch.distributed as dist, torchrepro
from torchrepro import distributed
with distributed.process_group():
    seen = [None, None]
    dist.all_gather_object(seen, (sys.argv[1], os.environ["LOCAL_RANK"], os.environ["MASTER_ADDR"]))
    torchrepro.check("own ranks", seen == [(sys.argv[1], r, "127.0.0.1") for r in "01"], str(seen))
)py");
  const Outputs run = run_demo({"--jobs", "6", "--require-checks"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.cells.size(), 3U);
}

TEST_F(PythonCase, SeesOnlyTheVariablesThatArePassedOnAndAnEmptyFolder) {
  write_case(
      "env = { TORCH_OWN = 'manifest' }\n[variants]\na.args = ['$HOME *']\nb.args = ['$HOME *']",
      R"py(
import os, sys, tempfile, torchrepro, sibling, passed_on
torchrepro.record("seen", [sys.argv[2], os.listdir("."), os.listdir(tempfile.gettempdir()),
                           {k: v for k, v in os.environ.items() if v in ("caller", "manifest", "flag")}])
open("left behind", "w").close()
)py");
  write_file(home() / "demo/sibling.py", "");
  write_file(home() / "extra/passed_on.py", "");
  for (const char* name : {"TORCHINDUCTOR_X", "TORCHDYNAMO_DISABLE", "TORCH_LOGS", "PYTORCH_X",
                           "PYTHONPATH", "PYTHONHOME", "RANK", "TORCH_WANTED", "UNRELATED"}) {
    set_variable(name, "caller");
  }
  const Outputs run = run_demo({"--torch", "./venv", "--jobs", "1", "--env", "TORCH_WANTED",
                                "--env", "PYTORCH_NEW=flag", "--env", "PYTHONPATH=extra"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.cell("b")["records"][0]["value"], nlohmann::json::parse(R"(["$HOME *", [], [],
      {"TORCH_OWN": "manifest", "TORCH_WANTED": "caller", "UNRELATED": "caller", "PYTORCH_NEW": "flag"}])"));
}

TEST_F(RealPythonCase, OnlyWhatTheManifestAsksForIsPreloaded) {
  write_case("preload = ['wave']\n[variants.fixed]", R"py(
import gc, sys, torchrepro
torchrepro.record("state", ["wave" in sys.modules, "torch._dynamo" in sys.modules, gc.isenabled()])
)py");
  EXPECT_EQ(run_demo().cell("fixed")["records"][0]["value"], nlohmann::json({true, false, true}));
  EXPECT_EQ(run_demo({"--fresh"}).cell("fixed")["records"][0]["value"],
            nlohmann::json({false, false, true}));
}

TEST_F(PythonCase, APreloadThatDoesNotExistIsAnError) {
  write_case("preload = ['no_such_module']\n[variants.fixed]", "");
  EXPECT_EQ(run().ending("fixed"), "error");
}

TEST_F(PythonCase, CtrlCStopsTheRanksAndKeepsWhatHadFinished) {
  write_python_case("[variants]\nquick = {}\nslow = {}", R"py(
import fcntl
if VARIANT == "slow":
    fcntl.flock(lock := open(HOME / "lock", "w"), fcntl.LOCK_EX)
    (HOME / "began").touch()
    time.sleep(600)
)py");
  Child harness(command({"run", "demo", "--torch", "./venv", "--jobs", "1", "--json", "out.json"}),
                home() / "log");
  ASSERT_TRUE(wait_for_file("began"));
  harness.signal_group(SIGINT);
  EXPECT_EQ(wait_for_exit(harness).code, 130);
  EXPECT_TRUE(FileLock::try_acquire(home() / "lock", FileLock::Mode::kExclusive));
  const Outputs written{.cells = nlohmann::json::parse(read_file(home() / "out.json"))["cells"]};
  EXPECT_EQ(written.ending("quick"), "passed passed");
  EXPECT_EQ(written.ending("slow"), "error");
  EXPECT_THAT(torchrepro({"show"}).out, testing::StartsWith("demo quick"));
}

}  // namespace
}  // namespace torchrepro
