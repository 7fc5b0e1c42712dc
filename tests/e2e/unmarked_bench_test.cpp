// Tests `bench` on scripts that mark no benchmark. The scripts replace the clock that times a step
// with one that only their own steps advance.

#include "e2e/fake_torch.hpp"

namespace torchrepro {
namespace {

constexpr const char* kTrainingScript = R"py(
import time, torch
now = 0.0
time.perf_counter = lambda: now
def spend(seconds):
    global now
    now += seconds
is_new = not torch.__version__.startswith("2.10")
weight = torch.ones(4, requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=0.01)
)py";

class RealUnmarkedBench : public Sandbox {
 protected:
  Outputs bench(const std::string& loop, const std::string& torch = kTorch, Strings more = {}) {
    write_file(home() / "train.py", kTrainingScript + loop);
    more.insert(more.begin(), {"bench", "train.py", "--torch", torch});
    if (torch == kTorch) more.insert(more.end(), {"--budget", "1"});
    return call_with_json(more);
  }
};

TEST_F(RealUnmarkedBench, FindsASlowerLoopThatNeverEndsAndSaysWhere) {
  const Outputs outputs = bench(R"py(
spend(1000 if is_new else 1)
def forward(x):
    if is_new:
        torch._dynamo.graph_break()
    return x.sum()
forward = torch.compile(forward, backend="eager")
while True:
    if is_new:
        torch.rand(500_000).sort()
    spend(1.5 if is_new else 1)
    forward(weight).backward()
    optimizer.step()
)py",
                                std::string("2.10.0,") + kTorch, {"--tolerance", "30"});
  ASSERT_EQ(outputs.status, 1) << outputs;
  const nlohmann::json& found = document["comparisons"][0];
  EXPECT_EQ(found["timed"], "steps");
  EXPECT_EQ(found["verdict"], "slower");
  EXPECT_NEAR(found["ratio"].get<double>(), 1.5, 1e-9);
  EXPECT_TRUE(found["measures"]["startup_time"]["verdict"].is_null());
  EXPECT_THAT(outputs.out, AllOf(HasSubstr("aten::sort"), HasSubstr("compile_time"),
                                 Not(HasSubstr("Torch-Compiled Region:")),
                                 HasSubstr("A new graph break at train.py:15"),
                                 HasSubstr("never ran to its end")));
}

TEST_F(RealUnmarkedBench, AStepHasEveryOptimiserAndEveryAccumulatedBatch) {
  const Outputs outputs = bench(R"py(
class Clipped(torch.optim.SGD):
    def step(self):
        super().step()
optimizer = Clipped([weight])
critic = torch.optim.Adam([torch.ones(1, requires_grad=True)])
for batch in range(60):
    spend(1)
    weight.sum().backward()
    if batch % 3 == 2:
        optimizer.step()
        spend(0.5)
        critic.step()
)py");
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_NEAR(document["measurements"][0]["measures"]["time"]["value"].get<double>(), 3.5, 1e-9);
}

TEST_F(RealUnmarkedBench, AMarkAfterTheLoopIsWhatIsTimedUnlessStepsAreAskedFor) {
  const std::string loop = R"py(
import torchrepro
for _ in range(20):
    spend(1)
    optimizer.step()
torchrepro.bench("inference", lambda: spend(2))
)py";
  ASSERT_EQ(bench(loop).status, 0);
  EXPECT_EQ(document["measurements"][0]["name"], "inference");
  ASSERT_EQ(bench(loop, kTorch, {"--time", "steps"}).status, 0);
  EXPECT_EQ(document["measurements"][0]["name"], "training step");
}

TEST_F(RealUnmarkedBench, AShortLoopThatFailsAtItsEndIsNotTimed) {
  const Outputs outputs = bench("for _ in range(20):\n    optimizer.step()\nassert False, 'loss'");
  EXPECT_EQ(outputs.status, 1) << outputs;
  EXPECT_THAT(outputs.out, AllOf(HasSubstr("not measured"), HasSubstr("AssertionError: loss")));
}

TEST_F(RealUnmarkedBench, ALoopThatGoesOnAfterAFailureIsNotTimed) {
  const std::string loop = "while True:\n    spend(1)\n    optimizer.step()\n";
  Outputs outputs = bench(R"py(
import threading
def validate():
    assert False, "the loss is not finite"
thread = threading.Thread(target=validate)
thread.start()
thread.join()
)py" + loop);
  EXPECT_EQ(outputs.status, 1) << outputs;
  EXPECT_THAT(outputs.out, AllOf(HasSubstr("not measured"), HasSubstr("the loss is not finite")));

  outputs = bench(R"py(
import contextlib, torchrepro
with contextlib.suppress(Exception):
    torchrepro.check_close("first weights", weight, weight + 1)
)py" + loop);
  EXPECT_EQ(outputs.status, 1) << outputs;
  EXPECT_THAT(outputs.out, AllOf(HasSubstr("not measured"), HasSubstr("first weights")));
}

TEST_F(RealUnmarkedBench, AStoppedLoopRunsNoHandlerAndItsLostThreadIsNoted) {
  const Outputs outputs = bench(R"py(
import atexit, signal, threading
def save(*_):
    open("half-trained.pt", "w").close()
atexit.register(save)
signal.signal(signal.SIGTERM, save)
thread = threading.Thread(target=lambda: 1 / 0)
thread.start()
thread.join()
while True:
    spend(1)
    optimizer.step()
)py");
  EXPECT_EQ(outputs.status, 0) << outputs;
  EXPECT_THAT(outputs.out, HasSubstr("ZeroDivisionError ended a thread"));
  EXPECT_FALSE(fs::exists(home() / "half-trained.pt"));
}

TEST_F(RealUnmarkedBench, NamesAFunctionThatIsRecompiledMoreOften) {
  const Outputs outputs = bench(R"py(
@torch.compile(backend="eager", dynamic=False)
def forward(x):
    return x.sum()
for step in range(30):
    spend(1)
    forward(torch.ones(2 + (step % 3 if is_new else 0)))
    optimizer.step()
)py",
                                std::string("2.10.0,") + kTorch, {"--tolerance", "30"});
  ASSERT_EQ(outputs.status, 1) << outputs;
  EXPECT_EQ(document["comparisons"][0]["measures"]["recompiles"]["verdict"], "more");
  EXPECT_THAT(outputs.out,
              AllOf(testing::ContainsRegex("Recompilations at .*train.py:.* rose from 0 to 2"),
                    HasSubstr("size mismatch")));
}

TEST_F(RealUnmarkedBench, ARoundReachesTheEvaluationThatTheFirstRunMet) {
  const Outputs outputs = bench(R"py(
for step in range(1, 10_000):
    spend(0.01 + (step % 100 == 0))
    optimizer.step()
)py");
  ASSERT_EQ(outputs.status, 0) << outputs;
  const nlohmann::json& measures = document["measurements"][0]["measures"];
  EXPECT_NEAR(measures["time"]["value"].get<double>(), 0.01, 1e-9);
  EXPECT_GT(measures["mean_time"]["value"].get<double>(), 0.015);
}

TEST_F(RealUnmarkedBench, WorkThatRecursOnceInATurnIsNotAlwaysLeftUntimed) {
  // A turn has one untimed step and two timed ones. Each of the three phases gets the extra work.
  for (const char* phase : {"0", "1", "2"}) {
    const Outputs outputs = bench(std::string("phase = ") + phase + R"py(
for step in range(3000):
    spend(0.005 + 0.015 * (step % 3 == phase))
    optimizer.step()
)py",
                                  kTorch, {"--round-seconds", "4"});
    ASSERT_EQ(outputs.status, 0) << outputs;
    const nlohmann::json& measures = document["measurements"][0]["measures"];
    EXPECT_NEAR(measures["mean_time"]["value"].get<double>(), 0.01, 0.002) << phase;
  }
}

constexpr const char* kWorkers = R"py(
import multiprocessing
context = multiprocessing.get_context("fork")
def train(barrier):
    for _ in range(20):
        spend(1)
        optimizer.step()
        barrier.wait()
def train_in_processes(count):
    barrier = context.Barrier(count)
    workers = [context.Process(target=train, args=(barrier,)) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
)py";

TEST_F(RealUnmarkedBench, ProcessesThatTrainOnTheirOwnAreTimedWhole) {
  const std::string at_once = std::string(kWorkers) + "train_in_processes(2)";
  const std::string in_turn = std::string(kWorkers) +
                              "spend = lambda _: None\n"
                              "train_in_processes(1)\ntrain_in_processes(1)";
  for (const std::string& loops : {at_once, in_turn}) {
    const Outputs outputs = bench(loops);
    ASSERT_EQ(outputs.status, 0) << outputs;
    EXPECT_EQ(document["measurements"][0]["timed"], "process");
    EXPECT_THAT(outputs.out, HasSubstr("Several processes train on their own, so"));
  }
  const Outputs outputs = bench(at_once, kTorch, {"--time", "steps"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(document["measurements"][0]["timed"], "steps");
  EXPECT_THAT(outputs.out, HasSubstr("only the first to update an optimiser was timed"));
}

TEST_F(RealUnmarkedBench, AChildThatMissedItsSignalToContinueGetsAnother) {
  const Outputs outputs = bench(R"py(
import subprocess
optimizer.step()
while True:
    subprocess.run("kill -STOP $$", shell=True, check=True)
    spend(1)
    optimizer.step()
)py",
                                kTorch, {"--timeout", "60"});
  EXPECT_EQ(outputs.status, 0) << outputs;
}

TEST_F(RealUnmarkedBench, ALoopThatWaitsForItsWorkersTakesLongTurns) {
  const Outputs outputs = bench(R"py(
for batch in torch.utils.data.DataLoader(range(1000), num_workers=2):
    spend(0.1)
    optimizer.step()
)py");
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(document["measurements"][0]["steps"], 16);
}

TEST_F(RealUnmarkedBench, AScriptThatResumesAtItsEndIsNotComparedAsAnEmptyProcess) {
  const Outputs outputs = bench(R"py(
import os
for _ in range(0 if os.path.exists("done") else 10):
    optimizer.step()
open("done", "w").close()
)py",
                                std::string("2.10.0,") + kTorch);
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.out, HasSubstr("if it resumes from what an earlier run saved"));
}

using UnmarkedBench = FakeTorch;

TEST_F(UnmarkedBench, AScriptWithNoLoopIsTimedWholeAndIsToldSo) {
  make_venv("venv", "2.9.1");
  write_file(home() / "infer.py", "import torch");
  Strings arguments = {"bench", "infer.py", "--torch", "./venv", "--budget", "1"};
  const Outputs outputs = call_with_json(arguments);
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(document["measurements"][0]["timed"], "process");
  EXPECT_THAT(outputs.out, HasSubstr("the whole process was timed"));

  arguments.insert(arguments.end(), {"--time", "marked"});
  EXPECT_EQ(torchrepro(arguments).status, 2);
}

}  // namespace
}  // namespace torchrepro
