// Tests how runs, `doctor` and CTest find and allocate GPUs.

#include <fmt/format.h>

#include "e2e/fake_gpus.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr const char* kFourVariants = "timeout = 60\n[variants]\na = {}\nb = {}\nc = {}\nd = {}";

TEST_F(FakeGpus, TooFewGpusSkipTheCellsBeforeAnyDownloadUnlessGpusAreRequired) {
  unset_variable("FAKE_GPUS");
  const Outputs none = call_with_json({"run", "--gpus", "1,2,4", "--torch", "all,nightly:latest"});
  EXPECT_EQ(none.status, 77) << none;
  EXPECT_THAT(none.out, HasSubstr("strict_zip: needs 4 GPUs, found 0"));
  EXPECT_THAT(none.err, Not(HasSubstr("asking")));
  EXPECT_FALSE(fs::exists(environment_folder("")));
  EXPECT_EQ(torchrepro({"bench", "strict_zip", "--gpus", "2"}).status, 77);
  EXPECT_THAT(
      torchrepro({"bisect", "strict_zip", "--good", "2.6", "--bad", "2.9", "--gpus", "2"}).err,
      HasSubstr("needs 2 GPUs, found 0"));

  set_variable("FAKE_GPUS", "dead");
  const Outputs dead = call_with_json({"run", "--gpus", "1", "--require-gpus"});
  EXPECT_EQ(dead.status, 3);
  EXPECT_EQ(torchrepro({"run", "--gpus", "3", "--require-gpus"}).status, 3);
  EXPECT_THAT(dead.cells[0]["reason"], HasSubstr("cuInit gave error 999"));
  EXPECT_FALSE(fs::exists(environment_folder("")));
}

TEST_F(FakeGpus, CellsGetDisjointGpusFromTheCallersList) {
  set_variable("FAKE_GPUS", "8");
  set_variable("CUDA_VISIBLE_DEVICES", "GPU-a6a6,GPU-a1a1,GPU-a3a3,GPU-a7a7,GPU-ff,GPU-a0");
  write_case_that_detects_shared_gpus(std::string("ranks = [1, 2, 4]\n") + kFourVariants);
  const Outputs outputs = run({"--gpus", "1,2,4", "--jobs", "16", "--require-gpus"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(outputs.cells.size(), 12);
  EXPECT_THAT(gpus_used_by(outputs.cells),
              ElementsAre("GPU-a1a1", "GPU-a3a3", "GPU-a6a6", "GPU-a7a7"));
  EXPECT_EQ(outputs.cell("a")["device"], "cuda");
  EXPECT_EQ(outputs.cell("a")["forked"], false);
  EXPECT_THAT(torchrepro({"show", "demo", "--variant", "a", "--gpus", "2"}).out,
              HasSubstr("Fake GPU, with a driver for CUDA 12.8"));
}

TEST_F(FakeGpus, TwoRunsOnOneMachineDoNotShareAGpu) {
  write_case_that_detects_shared_gpus(std::string("ranks = [2]\n") + kFourVariants);
  const Strings arguments = {"run", "demo", "--torch", "./venv", "--gpus", "2", "--jobs", "2"};
  Child other(command(arguments), home() / "other.log");
  const Outputs outputs = torchrepro(arguments);
  EXPECT_EQ(outputs.status, 0) << outputs;
  EXPECT_TRUE(wait_for_exit(other).ok()) << read_file(home() / "other.log");
}

TEST_F(FakeGpus, ByDefaultARunAddsEveryGpuCountThatTheMachineHas) {
  set_variable("FAKE_GPUS", "2");
  write_python_case("ranks = [1, 2, 4]\n[variants.fixed]", "torchrepro.device()");
  const Outputs outputs = run();
  EXPECT_EQ(outputs.status, 0) << outputs;
  Strings cells;
  for (const auto& cell : outputs.cells)
    cells.push_back(fmt::format("{}{}", cell["device"].get<std::string>(), cell["ranks"].dump()));
  EXPECT_THAT(cells, ElementsAre("cpu1", "cpu2", "cpu4", "cuda1", "cuda2"));
  EXPECT_THAT(outputs.out, AllOf(HasSubstr("ranks"), HasSubstr("GPUs")));
  EXPECT_EQ(run({"--ranks", "1"}).cells.size(), 1);
}

TEST_F(FakeGpus, ACpuRunIsNeverShownAsOneOnGpus) {
  write_python_case("[variants.fixed]", "import torch");
  EXPECT_THAT(run({"--gpus", "1"}).cell("fixed")["reason"], HasSubstr("not seen to use a GPU"));
  EXPECT_EQ(run({"--gpus", "1", "--require-gpus"}).ending("fixed"), "error");
  const Strings script = {"run", "script.py", "--torch", "./venv", "--gpus", "1"};
  write_file(home() / "script.py", "import torch\n");
  EXPECT_EQ(torchrepro(script).status, 77);
  write_file(home() / "script.py", "import torch\ntorch.counters['reserved_bytes.all.peak'] = 512");
  EXPECT_EQ(torchrepro(script).status, 0);
  write_python_case("[variants.fixed]",
                    "import torch\ntorchrepro.device()\ntorch.counters.clear()");
  EXPECT_THAT(run({"--gpus", "1"}).cell("fixed")["reason"], HasSubstr("not seen to use a GPU"));

  write_python_case("[variants.fixed]", "torchrepro.device()");
  write_file(torch() / "__init__.py", torch_module("2.9.1+cpu"));
  const Outputs outputs = run({"--gpus", "1"});
  EXPECT_EQ(outputs.status, 77);
  EXPECT_EQ(outputs.cell("fixed")["reason"], "torch 2.9.1+cpu is not a CUDA build");
  EXPECT_EQ(run({"--gpus", "1", "--require-gpus"}).status, 3);
}

TEST_F(FakeGpus, CondasCpuBuildIsAnErrorIfGpusAreRequired) {
  write_file(environment_folder("conda-2.9.1") / "torchrepro-installed", "torch 2.9.1");
  write_python_case("[variants.fixed]", "torchrepro.device()");
  const Outputs outputs =
      run_demo({"--torch", "conda:2.9.1", "--ranks", "2", "--gpus", "1", "--require-gpus"});
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.cells.back()["reason"], HasSubstr("give the path of its prefix"));
}

TEST_F(FakeGpus, TheBuildFollowsTheDriverAndOnceInstalledNeedsNoIndex) {
  const fs::path all_builds = home() / "builds";
  set_variable("TORCHREPRO_CUDA_INDEX", all_builds);
  publish_wheel("numpy", "1.0", "");
  publish_wheel("torch", "2.9.1", cuda_module("2.9.1", "13.0"),
                "Requires-Dist: cuda-toolkit==13.0.2; sys_platform == 'none'\n");
  for (const char* cuda : {"12.6", "12.9", "13.0"}) {
    publish_wheel("torch", "2.9.1+cu" + replace_all(cuda, ".", ""), cuda_module("2.9.1", cuda), "",
                  all_builds);
  }
  write_python_case("[variants.fixed]", "torchrepro.device()");
  const auto with_driver = [this](const char* version) {
    set_variable("FAKE_CUDA_VERSION", version);
    const Outputs outputs = run_demo({"--torch", "2.9.1", "--gpus", "1"});
    const nlohmann::json& cell = outputs.cell("fixed");
    return (outputs.status == 0 ? cell["env"]["version"] : cell["reason"]).get<std::string>();
  };
  EXPECT_THAT(with_driver("11080"),
              AllOf(HasSubstr("no build of torch 2.9.1"), HasSubstr("cu126")));
  EXPECT_EQ(with_driver("12080"), "2.9.1+cu126");
  fs::remove_all(all_builds);
  EXPECT_EQ(with_driver("12040"), "2.9.1+cu126");
  ASSERT_EQ(torchrepro({"env", "remove", "pip-2.9.1-cu126"}).status, 0);
  EXPECT_EQ(with_driver("13000"), "2.9.1+cu130");
  // An unreachable index is an error, and does not mean that there is no build.
  EXPECT_THAT(with_driver("12080"), HasSubstr("cannot list"));
  EXPECT_EQ(run_demo({"--torch", "2.9.1", "--gpus", "1"}).status, 3);
}

TEST_F(FakeGpus, BisectAndBenchRunOnGpus) {
  write_file(make_venv("new", "2.10.0") / "__init__.py", cuda_module("2.10.0", "12.8"));
  write_python_case("[variants.fixed]", R"py(
import torch
on_a_gpu = torchrepro.device()[0] == "cuda"
torchrepro.bench("step", lambda: time.sleep(0.001))
assert not (on_a_gpu and torch.__version__.startswith("2.10"))
)py");
  const Outputs search = call_with_json(
      {"bisect", "demo", "--good", "./venv", "--bad", "./new", "--torch", "./venv", "--gpus", "1"});
  EXPECT_EQ(search.status, 0) << search;
  EXPECT_EQ(document["device"], "cuda");

  const Outputs timed =
      call_with_json({"bench", "demo", "--torch", "./venv", "--gpus", "1", "--budget", "2"});
  EXPECT_EQ(document["measurements"][0]["device"], "cuda") << timed;
  EXPECT_THAT(document["measurements"][0]["machine"]["name"], HasSubstr("Fake GPU"));
}

TEST_F(FakeGpus, DoctorRunsTheAllReduceOnTheChosenGpus) {
  set_variable("CUDA_VISIBLE_DEVICES", "3,1,2");
  const Outputs healthy = call_with_json({"doctor", "--gpus", "1,2"});
  EXPECT_EQ(healthy.status, 0) << healthy;
  EXPECT_EQ(document["checks"].back()["finding"], "sums are right on 2 of 3,1");
  const Outputs few = torchrepro({"doctor", "--gpus", "4"});
  EXPECT_EQ(few.status, 3);
  EXPECT_THAT(few.out, HasSubstr("needs 4 GPUs, found 3"));

  write_gpu_check("echo wrong sums >&2; exit 1");
  const Outputs faulty = torchrepro({"doctor"});
  EXPECT_EQ(faulty.status, 3);
  EXPECT_THAT(faulty.out, AllOf(HasSubstr("wrong sums"), HasSubstr("to fix: look for Xid")));
  EXPECT_EQ(torchrepro({"doctor", "--cpu"}).status, 0);

  fs::remove(home() / "gpu-check");
  EXPECT_THAT(torchrepro({"doctor"}).out, HasSubstr("warning  all-reduce  not checked"));
  EXPECT_EQ(torchrepro({"doctor", "--gpus", "1"}).status, 3);
}

TEST_F(FakeGpus, DoctorGivesARemedyForEachFailedCheck) {
  set_variable("FAKE_GPUS", "dead");
  set_variable("TORCHREPRO_CXX", "/bin/false");
  set_variable("TORCHREPRO_PYTHON", "/bin/false");
  set_variable("TORCHREPRO_RESULTS", "/proc/results");
  EXPECT_EQ(call_with_json({"doctor"}).status, 3);
  Strings failed;
  for (const auto& check : document["checks"]) {
    if (check["status"] != "error" && check["name"] != "pip") continue;
    failed.push_back(check["name"]);
    EXPECT_TRUE(check["remedy"].is_string());
  }
  EXPECT_THAT(failed, ElementsAre("compiler", "pip", "results", "driver"));
}

TEST_F(FakeGpus, TheHarnessLinksNoCudaLibrary) {
  for (const char* program : {"torchrepro", "cell-keeper", "gpu-list"}) {
    const std::string libraries =
        output_of({.arguments = {"ldd", beside_the_harness(program)}}, "ldd");
    EXPECT_THAT(libraries,
                AllOf(HasSubstr("libc.so"), Not(HasSubstr("libcud")), Not(HasSubstr("libnccl"))));
  }
}

// The real ctest runs the project's case tests on four copies of one case.
class UnderCtest : public FakeGpus {
 protected:
  UnderCtest() {
    write_case_that_detects_shared_gpus("ranks = [1, 2, 4]\ntimeout = 60\n[variants.fixed]");
    append_to_file(home() / "demo/case.py", R"py(
given = [os.environ[f"CTEST_RESOURCE_GROUP_{n}_GPUS"] for n in range(len(gpus))]
torchrepro.check("as CTest allotted", given == [f"id:{gpu},slots:1" for gpu in gpus], str(given))
)py");
    make_folders(home() / "cases");
    for (const char* name : {"a", "b", "c", "d"})
      fs::copy(home() / "demo", home() / "cases" / name);
    write_program(home() / "torchrepro", R"sh(#!/bin/sh
if [ "$1" = list ]; then set -- "$@" "$HOME_OF_TEST/cases"; fi
exec ")sh" TORCHREPRO_PROGRAM R"sh(" "$@"
)sh");
    write_case_tests(home() / "torchrepro", "./venv");
  }

  [[nodiscard]] Captured ctest(const Strings& arguments) const {
    Command call =
        command_of(TORCHREPRO_CTEST, {"-j", "16", "-L", "^cuda$", "--output-on-failure"});
    append(call.arguments, arguments);
    return capture(call);
  }
};

TEST_F(UnderCtest, ConcurrentTestsGetDisjointGpusFromTheGeneratedFile) {
  set_variable("FAKE_GPUS", "8");
  set_variable("CUDA_VISIBLE_DEVICES", "7,2,5,0");
  const Captured tests = ctest({"-R", "gpus-[12]"});
  EXPECT_TRUE(tests.status.ok()) << tests.output;
  EXPECT_THAT(tests.output, AllOf(HasSubstr("out of 8"), Not(HasSubstr("Skipped"))));
}

TEST_F(UnderCtest, AskingForMoreThanTheFileListsSkips) {
  write_file(home() / "all at once", "");
  set_variable("CUDA_VISIBLE_DEVICES", "1,3");
  ASSERT_EQ(torchrepro({"resources", "two gpus.json"}).status, 0);
  unset_variable("CUDA_VISIBLE_DEVICES");
  const Strings arguments = {"--resource-spec-file", "two gpus.json", "-R", "^a/"};
  const Captured tests = ctest(arguments);
  EXPECT_TRUE(tests.status.ok()) << tests.output;
  EXPECT_THAT(tests.output, AllOf(HasSubstr("out of 3"), HasSubstr("gpus-4 (Skipped)"),
                                  Not(HasSubstr("gpus-2 (Skipped)"))));

  write_file(home() / "CTestTestfile.cmake",
             "set(require_gpus ON)\n" + read_file(home() / "CTestTestfile.cmake"));
  EXPECT_THAT(ctest(arguments).output,
              AllOf(HasSubstr("gpus-4 (Failed)"), HasSubstr("1 tests failed")));
}

}  // namespace
}  // namespace torchrepro
