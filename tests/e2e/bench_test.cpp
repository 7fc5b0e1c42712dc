// Tests `bench`, `history` and the bisection of a cost. No verdict here depends on a real clock:
// the scripts replace it with one that only their own steps advance.

#include <fmt/format.h>

#include "e2e/fake_torch_case.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

using nlohmann::json;

constexpr const char* kFakeClock = R"py(
import os, time, torch, torchrepro
now = 0.0
time.perf_counter = lambda: now
def spend(seconds):
    global now
    now += seconds
)py";

class Bench : public FakeTorchCase {
 protected:
  void write_bench(const std::string& source, const std::string& keys = "") {
    write_python_case(keys + "\n[variants.a]\n[variants.b]\n", kFakeClock + source);
  }

  Outputs bench(const Strings& more = {"--compare", "a,b"}) {
    Strings arguments = {"bench", "demo", "--torch", "./venv"};
    append(arguments, more);
    return call_with_json(arguments);
  }

  [[nodiscard]] const json& comparison(size_t number = 0) const {
    return document.at("comparisons").at(number);
  }
};

TEST_F(Bench, ComparesEachBenchmarkOfTwoVariantsAndExportsItsSamples) {
  write_bench(R"py(
first = torchrepro.bench("even", lambda: spend(0.1) or now)
torchrepro.check("the first step's result is returned", first == 0.1)
torchrepro.bench("uneven <é>", lambda: spend(0.1 if VARIANT == "a" else 0.125))
if VARIANT == "b":
    torchrepro.bench("extra", lambda: spend(1))
)py");
  const Outputs outputs = bench({"--compare", "a,b", "--export", "samples"});
  ASSERT_EQ(outputs.status, 1) << outputs;
  EXPECT_EQ(document["comparisons"].size(), 2U);
  EXPECT_EQ(comparison()["verdict"], "same");
  EXPECT_EQ(comparison(1)["name"], "uneven <é>");
  EXPECT_EQ(comparison(1)["verdict"], "slower");
  EXPECT_NEAR(comparison(1)["ratio"].get<double>(), 1.25, 1e-9);
  EXPECT_NEAR(comparison(1)["interval"][0].get<double>(), 1.25, 1e-6);
  EXPECT_EQ(comparison()["sides"][1]["forked"], true);
  EXPECT_THAT(outputs.out, AllOf(testing::ContainsRegex("100 ms +125 ms +1.250 .* slower"),
                                 HasSubstr("\"extra\" is left out")));

  const json rows = json::parse(read_file(home() / "samples/b.json")).at("benchmarks");
  EXPECT_EQ(rows.size(), 2 * comparison()["rounds"].get<size_t>());
  EXPECT_EQ(rows.back()["name"], "demo/torch:2.9.1/uneven <é>/ranks:1");
  EXPECT_EQ(rows.back()["time_unit"], "ns");
  EXPECT_NEAR(rows.back()["real_time"].get<double>(), 0.125e9, 1);
  EXPECT_EQ(bench({"--compare", "b,a"}).status, 0);
  EXPECT_EQ(comparison(1)["verdict"], "faster");
}

TEST_F(Bench, SidesTakeTurnsInRandomOrderOverManyProcessesAndNeverRunTogether) {
  write_bench(R"py(
def step():
    with open(HOME / "steps", "a") as log:
        print(VARIANT, os.getpid(), "began", file=log, flush=True)
        time.sleep(0.001)
        print(VARIANT, os.getpid(), "ended", file=log)
    spend(0.02)
torchrepro.bench("step", step)
)py");
  ASSERT_EQ(bench().status, 0);
  const Strings lines = split(trim(read_file(home() / "steps")), '\n');
  std::string order;
  std::set<std::string> processes;
  for (size_t i = 0; i < lines.size(); i += 2) {
    ASSERT_EQ(replace_all(lines[i], "began", "ended"), lines.at(i + 1));
    order += lines[i][0];
    processes.insert(lines[i]);
  }
  EXPECT_EQ(std::count(order.begin(), order.end(), 'a'), order.size() / 2);
  EXPECT_THAT(order, AllOf(HasSubstr("abbaabba"), HasSubstr("abbabaab")));
  EXPECT_GE(processes.size(), 12U);
}

TEST_F(Bench, TheSideThatWaitsIsStoppedWithItsWorkers) {
  write_bench(R"py(
import subprocess
(HOME / VARIANT).write_text(str(subprocess.Popen(["sleep", "600"]).pid))
def step():
    spend(1)
    if now > 3:  # The planning run and the warm-up are over.
        other = (HOME / {"a": "b", "b": "a"}[VARIANT]).read_text()
        while ") T " not in pathlib.Path(f"/proc/{other}/stat").read_text():
            time.sleep(0.001)
torchrepro.bench("step", step)
)py",
              "timeout = 30");
  const Outputs outputs = bench();
  EXPECT_EQ(outputs.status, 0) << outputs;
}

TEST_F(Bench, BothSidesOfARoundHaveTheSameHashSeed) {
  make_venv("other", "2.9.2");
  write_bench("torchrepro.bench('step', lambda: spend(1 + hash('seed') % 1000 / 1000))");
  for (const Strings& sides : {Strings{"--compare", "a,b"}, Strings{"--torch", "./other"}}) {
    ASSERT_EQ(bench(sides).status, 0);
    EXPECT_EQ(comparison()["ratio"], 1);
    const json& side = comparison()["sides"][0];
    EXPECT_EQ(side["forked"], sides[0] == "--compare");
    std::set<double> costs;
    for (const json& round : side["rounds"]) costs.insert(round["time"].get<double>());
    EXPECT_GT(costs.size(), side["forked"] ? 0U : 2U);
  }
}

TEST_F(Bench, ACaseThatCannotBeForkedGetsNewProcesses) {
  write_python_case("[variants.a]\n[variants.b]\n",
                    "os.environ['OMP_NUM_THREADS'] = '2'" + std::string(kFakeClock) +
                        "torchrepro.bench('step', lambda: spend(1))");
  ASSERT_EQ(bench().status, 0);
  EXPECT_EQ(comparison()["sides"][0]["forked"], false);
}

TEST_F(Bench, RecompilesAreJudgedWhereTheFirstCompileCameBeforeTheBenchmark) {
  write_bench(R"py(
import types
counter = {0: 1}
sys.modules["torch._dynamo.convert_frame"] = types.SimpleNamespace(FRAME_COMPILE_COUNTER=counter)
def step():
    if VARIANT == "b" and now == 0:
        counter[0] += 1
        spend(9)
    spend(1)
torchrepro.bench("step", step)
)py");
  ASSERT_EQ(bench().status, 1);
  EXPECT_EQ(comparison()["verdict"], "same");
  EXPECT_EQ(comparison()["measures"]["recompiles"]["verdict"], "more");
  EXPECT_EQ(comparison()["measures"]["compile_time"]["values"], json({0, 9}));
}

TEST_F(Bench, ABudgetThatEndsBeforeAVerdictIsInconclusive) {
  write_bench(R"py(
with open(HOME / VARIANT, "a") as counter:
    cost = 1 if VARIANT == "a" else [0.3, 6][counter.tell() % 2]
    counter.write(".")
torchrepro.bench("step", lambda: spend(cost))
)py");
  const Outputs outputs = bench({"--compare", "a,b", "--budget", "2"});
  EXPECT_EQ(outputs.status, 4) << outputs;
  EXPECT_EQ(comparison()["verdict"], "inconclusive");
  EXPECT_THAT(outputs.out, HasSubstr("--budget"));
}

TEST_F(Bench, TheSlowestRankGivesTheTimeAndALeakOnOneRankIsReported) {
  write_bench(R"py(
is_hit, kept = VARIANT == "b" and os.environ["RANK"] == "1", []
def step():
    spend(0.2 if is_hit else 0.1)
    kept.append(b"x" * 30_000_000 if is_hit else b"")
torchrepro.bench("step", step)
)py",
              "ranks = [2]");
  ASSERT_EQ(bench().status, 1);
  EXPECT_NEAR(comparison()["ratio"].get<double>(), 2, 1e-9);
  EXPECT_EQ(comparison()["measures"]["memory"]["verdict"], "more");
  EXPECT_NEAR(comparison()["measures"]["memory"]["values"][1].get<double>(), 120e6, 5e6);
}

TEST_F(Bench, WaitsForTheDeviceAndReportsItsMemory) {
  write_bench(R"py(
import types
queued = []
def synchronize():
    spend(sum(queued))
    queued.clear()
sys.modules["torch.cuda"] = types.SimpleNamespace(
    is_initialized=lambda: True, synchronize=synchronize, reset_peak_memory_stats=lambda: None,
    max_memory_allocated=lambda: 10**9 if VARIANT == "a" else 2 * 10**9)
torchrepro.bench("step", lambda: queued.append(0.5))
)py");
  ASSERT_EQ(bench({"--compare", "a,b", "--fresh"}).status, 1);
  EXPECT_EQ(comparison()["values"], json({0.5, 0.5}));
  EXPECT_EQ(comparison()["measures"]["device_memory"]["verdict"], "more");
}

TEST_F(Bench, WorkThatFailsIsNotTimed) {
  write_bench(R"py(
def step():
    spend(0.1)
    assert not (VARIANT == "b" and os.environ["WHEN"] == "inside" and now > 0.55), "worn out"
torchrepro.bench("step", step)
torchrepro.check("numbers", VARIANT == "a" or os.environ["WHEN"] != "after")
)py");
  for (const char* when : {"inside", "after"}) {
    set_variable("WHEN", when);
    const Outputs outputs = bench();
    EXPECT_EQ(outputs.status, 1) << outputs;
    EXPECT_THAT(document["comparisons"], IsEmpty());
    EXPECT_EQ(document["obstacles"][0]["variant"], "b");
    EXPECT_THAT(outputs.out, HasSubstr("torchrepro show --cell"));
  }
  append_to_file(home() / "demo/case.toml", "fails = [{ check = 'numbers' }]\n");
  EXPECT_EQ(bench().status, 77);
}

TEST_F(Bench, AHangIsBlamedOnItsOwnSideAndNotOnTheOneThatWaits) {
  write_bench(
      "torchrepro.bench('step', lambda: time.sleep(600) if VARIANT == 'b' and now > 3 else "
      "spend(1))",
      "timeout = 5");
  EXPECT_EQ(bench().status, 1);
  EXPECT_EQ(document["obstacles"][0]["variant"], "b");
  EXPECT_EQ(document["obstacles"][0]["outcome"], "timed-out");
}

TEST_F(Bench, ASmallLeakShowsAsRetainedMemoryAndALongerRoundFindsARareStall) {
  write_bench(R"py(
kept = []
def step():
    kept.append(b"x" * 4_000_000 if VARIANT == "b" else b"")
    spend(50 if VARIANT == "b" and len(kept) == 10 else 1)
torchrepro.bench("step", step)
)py");
  ASSERT_EQ(bench().status, 1);
  EXPECT_EQ(comparison()["measures"]["memory"]["verdict"], "same");
  EXPECT_EQ(comparison()["measures"]["retained_memory"]["verdict"], "more");
  EXPECT_EQ(comparison()["measures"]["mean_time"]["verdict"], "same");
  ASSERT_EQ(bench({"--compare", "a,b", "--round-seconds", "12", "--tolerance", "5%"}).status, 1);
  EXPECT_EQ(comparison()["measures"]["mean_time"]["verdict"], "slower");
}

TEST_F(Bench, RefusesACaseWithoutBenchmarksOrWhoseRanksNameThemDifferently) {
  write_bench("");
  Outputs outputs = bench();
  EXPECT_EQ(outputs.status, 2);
  EXPECT_THAT(outputs.out, HasSubstr("it has no benchmark"));

  write_bench("torchrepro.bench(os.environ['RANK'], lambda: spend(1))", "ranks = [2]");
  outputs = bench();
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.out, HasSubstr("every rank must make the same calls to bench"));
}

TEST_F(Bench, WaitsUntilOtherRunsHaveEnded) {
  write_bench(R"py(
if VARIANT == "b":
    (HOME / "running").touch()
    while not (HOME / "go").exists():
        time.sleep(0.01)
torchrepro.check("it is alone", (HOME / "go").exists())
torchrepro.bench("step", lambda: spend(1))
)py");
  const Child other(command({"run", "demo", "--torch", "./venv", "--variant", "b"}),
                    home() / "run");
  ASSERT_TRUE(wait_for_file("running"));
  Child measuring(command({"bench", "demo", "--torch", "./venv"}), home() / "log");
  ASSERT_TRUE(wait_for_text("log", "waiting for"));
  write_file(home() / "go", "");
  EXPECT_TRUE(wait_for_exit(measuring).ok()) << read_file(home() / "log");
}

TEST_F(Bench, TheHistoryIgnoresASpikeAndReportsAShiftUntilItIsAccepted) {
  write_bench("torchrepro.bench('step', lambda: spend(float(os.environ['COST'])))");
  std::string statuses;
  for (const char* cost : {"1", "1", "5", "1", "1", "1", "2", "2", "2"}) {
    set_variable("COST", cost);
    statuses += std::to_string(bench({}).status);
  }
  EXPECT_EQ(statuses, "000000001");
  const Outputs outputs = call_with_json({"history", "demo"});
  EXPECT_EQ(outputs.status, 1);
  EXPECT_THAT(outputs.out, HasSubstr("1.00 s to 2.00 s (+100%)"));
  EXPECT_EQ(document["trends"][0]["shifts"][0]["first_after"]["id"], 7);

  set_variable("TORCHREPRO_MACHINE", "another");
  EXPECT_THAT(bench({}).out,
              AllOf(HasSubstr("begins a new history"), HasSubstr("There is no baseline yet")));
  set_variable("TORCHREPRO_MACHINE", "");

  // The next shift has begun, but does not show yet, and so is not accepted with this one.
  set_variable("COST", "4");
  EXPECT_EQ(bench({}).status, 1);
  EXPECT_EQ(torchrepro({"history", "demo", "--accept"}).status, 0);
  EXPECT_EQ(bench({}).status, 0);
  EXPECT_EQ(document["trends"][0]["above_baseline"], false);
  EXPECT_EQ(bench({}).status, 1);
}

class CostBisection : public FakeTorch {
 protected:
  // In the script, `minor` is torch's minor version.
  Outputs bisect(const std::string& script, const Strings& more) {
    Strings list;
    for (int minor = 1; minor <= 5; ++minor) {
      list.push_back(fmt::format("./v{}", minor));
      if (!fs::exists(home() / list.back())) make_venv(list.back(), fmt::format("2.{}.0", minor));
    }
    write_file(home() / "repro.py",
               kFakeClock + ("minor = int(torch.__version__.split('.')[1])\n" + script));
    Strings arguments = {"bisect", "repro.py", "--torch", join(list, ",")};
    append(arguments, more);
    return call_with_json(arguments);
  }
};

TEST_F(CostBisection, FindsASlowdownWithoutMeasureAndSkipsAVersionThatFails) {
  const Outputs outputs = bisect(
      "assert minor != 3\n"
      "torchrepro.bench('even', lambda: spend(1))\n"
      "torchrepro.bench('step', lambda: spend([1, 1.05, 0, 2, 2.1][minor - 1]))",
      {"--good", "./v1", "--bad", "./v5", "--repeat", "1"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(document["kind"], "cost");
  EXPECT_EQ(document["cost"]["name"], "step");
  EXPECT_NEAR(document["cost"]["ratio"].get<double>(), 2 / 1.05, 1e-9);
  EXPECT_THAT(outputs.out, HasSubstr("began to cost more after 2.2.0, by 2.4.0"));
  EXPECT_THAT(torchrepro({"history"}).err, HasSubstr("nothing has been measured"));
}

TEST_F(CostBisection, FindsTheFixOfALeak) {
  const std::string script =
      "kept = []\n"
      "torchrepro.bench('step', lambda: spend(1) or kept.append(b'x' * 30_000_000 * (minor < 3)))";
  Outputs outputs = bisect(script, {"--good", "./v3", "--bad", "./v1", "--measure", "memory"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(document["last_good"], "2.3.0");
  EXPECT_EQ(document["first_bad"], "2.2.0");

  outputs = bisect(script, {"--good", "./v1", "--bad", "./v3", "--measure", "any"});
  EXPECT_EQ(outputs.status, 4);
  EXPECT_THAT(outputs.out, HasSubstr("--good is the version that costs less"));
}

using RealBench = Sandbox;

TEST_F(RealBench, CountsDynamosRecompilesAndKeepsCompilingOutOfTheStep) {
  write_case("[variants.fixed]\n", kFakeClock + std::string(R"py(
import itertools
def backend(graph, inputs):
    spend(10)
    return graph
double, sizes = torch.compile(lambda x: x * 2, backend=backend, dynamic=False), itertools.cycle([2, 3, 4])
torchrepro.bench("step", lambda: (double(torch.ones(next(sizes))), spend(1)))
)py"));
  const Outputs outputs = call_with_json({"bench", "demo", "--torch", kTorch, "--budget", "1"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  const json measures = document["measurements"][0]["measures"];
  EXPECT_NEAR(measures["time"]["value"].get<double>(), 1, 1e-9);
  EXPECT_NEAR(measures["compile_time"]["value"].get<double>(), 30, 1e-9);
  EXPECT_NEAR(measures["recompiles"]["value"].get<double>(), 2, 1e-9);
}

TEST_F(RealBench, TakesAProgramThatWasWrittenForGoogleBenchmark) {
  write_case("[variants.a]\n[variants.b]\n", R"cpp(
#include <benchmark/benchmark.h>
#include "torchrepro/channel.hpp"
               void Step(benchmark::State& state) {
                 for (auto _ : state) state.SetIterationTime(torchrepro::channel::first_argument() == "a" ? 1 : 2);
               }
               BENCHMARK(Step)->Arg(3)->UseManualTime();
               BENCHMARK_MAIN();
             )cpp",
             "case.cpp");
  EXPECT_EQ(run_demo({"--variant", "a"}).cell("a")["benchmarks"], json({"Step/3/manual_time"}));
  const Outputs outputs = call_with_json({"bench", "demo", "--torch", kTorch, "--compare", "a,b"});
  ASSERT_EQ(outputs.status, 1) << outputs;
  EXPECT_EQ(document["comparisons"][0]["values"], json({1, 2}));
}

TEST_F(RealBench, MeasuresTheCataloguesCppCaseOnTwoRanks) {
  const Outputs outputs = call_with_json(
      {"bench", "inplace_eviction", "--torch", kTorch, "--ranks", "2", "--budget", "1"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  const json measured = document["measurements"][0];
  EXPECT_EQ(measured["name"], "three steps");
  EXPECT_GE(measured["sides"][0]["rounds"][0]["turns"].size(), 4U);
}

}  // namespace
}  // namespace torchrepro
