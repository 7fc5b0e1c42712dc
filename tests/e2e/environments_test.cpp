// Tests how environments are installed and removed. The installer and the torch that it installs
// are fakes, so that no test needs the network.

#include <csignal>

#include "e2e/fake_torch.hpp"

namespace torchrepro {
namespace {

// This fake micromamba installs 2.7.1 once the file `hold` is gone, and fails for 2.8.0.
constexpr const char* kInstaller = R"sh(#!/bin/sh
here=$(dirname "$0")
if [ "$1" = search ]; then
  echo '{"pytorch": [{"version": "2.7.1", "build": "cpu_py312"}, {"version": "2.8.0", "build": "cpu_py312"}]}'
  exit
fi
mkdir -p "$4/bin"
echo install >>"$here/calls"
case "$*" in *pytorch=2.8.0*) echo "the solver gave up" >&2; exit 1 ;; esac
while [ -e "$here/hold" ]; do sleep 0.05; done
cp "$here/interpreter" "$4/bin/python"
)sh";

constexpr const char* kInterpreter = R"sh(#!/bin/sh
echo '{"version": "2.7.1", "git": "", "python": "3.12.0", "numpy": "", "cuda": "", "nccl": "",
       "mkl": "", "cuda_architectures": [], "site_dirs": [], "cxx11_abi": true,
       "torch_dir": "/none", "prefix": "/none"}' >"$2"
)sh";

class Environments : public FakeTorch {
 protected:
  Environments() {
    write_program(home() / "bin/micromamba", kInstaller);
    write_program(home() / "bin/interpreter", kInterpreter);
    set_variable("PATH", (home() / "bin").string() + ":" + variable("PATH"));
    write_case("[variants.fixed]", "import torch");
  }

  fs::path publish(const std::string& name, const std::string& version) {
    return publish_wheel(name, version, torch_module("2.9.1+local"));
  }

  [[nodiscard]] std::string installs() const { return read_tail(home() / "bin/calls", 100); }
};

TEST_F(Environments, AVersionThatCannotBeInstalledIsAnErrorThatNamesThoseThatCan) {
  publish("torch", "2.9.1");
  const Outputs run = run_demo({"--torch", "2.99"});
  EXPECT_EQ(run.status, 3) << run;
  EXPECT_EQ(run.ending("fixed"), "error");
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("torch 2.99 cannot be installed"),
                    HasSubstr("conda-forge: 2.7.1, 2.8.0."), HasSubstr("pip index: 2.9.1.")));
}

TEST_F(Environments, PipSuppliesAVersionThatCondaLacksAndTheInterpreterReportsItsBuild) {
  set_variable("TORCHREPRO_PYTHON", python());  // This test makes a venv with its own pip.
  publish("numpy", "1.0");
  publish("torch", "2.9.1");
  const Outputs run = run_demo({"--torch", "2.9"});
  ASSERT_EQ(run.status, 0) << run;
  const nlohmann::json& cell = run.cell("fixed");
  EXPECT_EQ(cell["torch"], "2.9.1");
  EXPECT_EQ(cell["env"]["source"], "pip");
  EXPECT_EQ(cell["env"]["version"], "2.9.1+local");
  EXPECT_EQ(cell["env"]["git"], "abc");

  const std::string venv = cell["env"]["path"];
  for (const std::string& path : {venv, venv + "/bin/python"}) {
    const Outputs by_path = run_demo({"--torch", path});
    EXPECT_EQ(by_path.ending("fixed"), "passed passed");
    EXPECT_EQ(by_path.cell("fixed")["env"]["source"], "path");
  }
}

TEST_F(Environments, PipInstallsShareTheLargeFilesThatAreIdentical) {
  publish("numpy", "1.0");
  const std::string library(3'000'000, 'x');
  const auto install = [&](const std::string& version, const std::string& content) {
    publish_wheel("torch", version, torch_module(version), "", {}, content);
    const fs::path venv =
        run_demo({"--torch", "pip:" + version}).cell("fixed")["env"]["path"].get<std::string>();
    return fs::directory_iterator(venv / "lib")->path() / "site-packages/torch/_C.so";
  };
  const fs::path first = install("2.9.1", library + "a");
  const fs::path changed = install("2.10.0", library + "b");
  const fs::path same = install("2.11.0", library + "a");
  EXPECT_TRUE(fs::equivalent(first, same));
  EXPECT_EQ(read_file(changed).back(), 'b');

  EXPECT_EQ(torchrepro({"env", "remove", "pip:2.9.1"}).status, 0);
  EXPECT_TRUE(read_file(same) == library + "a");
}

TEST_F(Environments, AWheelIsInstalledAndOneThatLiesAboutItsVersionIsRefused) {
  publish("numpy", "1.0");
  const fs::path wheel = publish("torch", "2.10.0");
  EXPECT_EQ(run_demo({"--torch", wheel}).cell("fixed")["torch"], "2.9.1");
  EXPECT_THAT(run_demo({"--torch", "pip:2.10.0"}).out, HasSubstr("asked for torch 2.10.0, but"));
}

TEST_F(Environments, AFailedInstallSaysWhyAndLeavesNothing) {
  const Outputs run = run_demo({"--torch", "2.8.0"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("the solver gave up"));
  EXPECT_FALSE(fs::exists(environment_folder("conda-2.8.0")));
}

TEST_F(Environments, ASecondProcessWaitsForTheFirstAndTheInstallCannotBeRemovedMeanwhile) {
  write_file(home() / "bin/hold", "");
  Child first(command({"env", "install", "2.7.1"}), home() / "first.log");
  ASSERT_TRUE(wait_until([this] { return !installs().empty(); }));
  Child second(command({"env", "install", "2.7.1"}), home() / "second.log");
  ASSERT_TRUE(wait_for_text("second.log", "waiting"));
  EXPECT_EQ(torchrepro({"env", "remove", "2.7"}).status, 3);
  EXPECT_THAT(torchrepro({"env", "prune", "--days", "0"}).out, HasSubstr("in use"));

  fs::remove(home() / "bin/hold");
  EXPECT_TRUE(wait_for_exit(first).ok());
  EXPECT_TRUE(wait_for_exit(second).ok());
  EXPECT_EQ(installs(), "install\n");
}

TEST_F(Environments, AnInstallKilledHalfWayDoesNotCount) {
  write_file(home() / "bin/hold", "");
  {
    const Child killed(command({"env", "install", "2.7.1"}), home() / "log");
    ASSERT_TRUE(wait_until([this] { return !installs().empty(); }));
  }
  EXPECT_THAT(torchrepro({"env", "list"}).out, HasSubstr("an unfinished install"));
  fs::remove(home() / "bin/hold");
  EXPECT_EQ(torchrepro({"env", "install", "2.7.1"}).status, 0);
  EXPECT_EQ(installs(), "install\ninstall\n");
  EXPECT_THAT(torchrepro({"env", "list"}).out, HasSubstr("torch 2.7.1, Python 3.12.0"));
}

TEST_F(Environments, ADamagedInstallIsAnErrorThatSaysHowToRepairIt) {
  ASSERT_EQ(torchrepro({"env", "install", "2.7.1"}).status, 0);
  write_file(environment_folder("conda-2.7.1") / "bin/python", "");
  const Outputs run = run_demo({"--torch", "2.7.1"});
  EXPECT_EQ(run.ending("fixed"), "error");
  EXPECT_THAT(run.out, HasSubstr("env remove conda-2.7.1"));
  EXPECT_EQ(torchrepro({"env", "remove", "conda-2.7.1", "../envs"}).status, 2);
  EXPECT_TRUE(fs::exists(environment_folder("conda-2.7.1")));
  EXPECT_EQ(torchrepro({"env", "remove", "conda-2.7.1"}).status, 0);
  EXPECT_FALSE(fs::exists(environment_folder("conda-2.7.1")));
}

TEST_F(Environments, PruneKeepsRecentEnvironmentsAndFoldersThatItDidNotMake) {
  ASSERT_EQ(torchrepro({"env", "install", "2.7.1"}).status, 0);
  make_folders(environment_folder("conda-2.6.0"));
  write_file(environment_folder("../locks/conda-2.6.0.use"), "");
  write_file(environment_folder("not-ours") / "data", "");
  EXPECT_EQ(torchrepro({"env", "prune"}).out, "removed conda-2.6.0\n");
  EXPECT_EQ(torchrepro({"env", "prune", "--days", "0"}).out, "removed conda-2.7.1\n");
}

}  // namespace
}  // namespace torchrepro
