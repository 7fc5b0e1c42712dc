// Tests that a user's Python project keeps its own packages while torch moves.

#include <fmt/format.h>

#include "e2e/fake_project.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr const char* kRecordsHelper = R"py(
import helper, torch, torchrepro
torchrepro.record("helper", helper.version)
)py";

class PythonProjects : public FakeProject {
 protected:
  PythonProjects() {
    set_variable("PIP_FIND_LINKS", test_packages() / "wheels");
    set_variable("UV_CACHE_DIR", uv_cache_.path());
    for (const auto& [name, value] : own_variables()) {
      if (name.starts_with("UV_") && name != "UV_CACHE_DIR") unset_variable(name);
    }
    // No conda is on this PATH, so every torch comes from the fake index.
    set_variable("PATH", (test_packages() / "installed/bin").string() + ":/usr/bin:/bin");
    publish_wheel("numpy", "2.0.0", "__version__ = '2.0.0'");
    publish_wheel("colorama", "0.4.6", "");  // A lock also has what pytest needs on Windows.
    publish_wheel("torch", "2.8.0", torch_module("2.8.0"));
    index_ = publish_helper("1.0").parent_path().parent_path();
    write_file(home() / "script.py", kRecordsHelper);
  }

  fs::path publish_helper(const std::string& version, const std::string& metadata = "") {
    return publish_wheel("helper", version, fmt::format("version = '{}'", version), metadata);
  }

  // Publishes what a project that has been pinned or locked by now must not get unasked.
  void publish_newer(const std::string& torch_metadata = "") {
    publish_wheel("torch", "2.9.1", torch_module("2.9.1"), torch_metadata);
    publish_helper("2.0");
  }

  void uv(Strings arguments) {
    append(arguments, {"--python", python(), "--default-index", "file://" + index_.string(),
                       "--find-links", test_packages() / "wheels"});
    output_of(command_of(test_packages() / "installed/bin/uv", arguments), "run uv");
  }

  Outputs upgrade(Strings options) {
    options.insert(options.begin(), {"upgrade", "--to", "2.9", "--no-catalogue"});
    return call_with_json(options);
  }

  // Expects an upgrade from 2.8.0 in which both sides have helper 1.0.
  void expect_only_torch_to_move(const Strings& options) {
    const Outputs outputs = upgrade(options);
    ASSERT_EQ(outputs.status, 0) << outputs;
    EXPECT_EQ(join({document["upgrade"]["from"], document["upgrade"]["to"]}, " "), "2.8.0 2.9.1");
    for (const nlohmann::json& cell : outputs.cells) EXPECT_EQ(cell["records"][0]["value"], "1.0");
    EXPECT_THAT(document["upgrade"]["moved"], IsEmpty());
  }

 private:
  TempFolder uv_cache_;
  fs::path index_;
};

TEST_F(PythonProjects, ALockGivesThePackagesTheTestGroupAndTheOldTorch) {
  write_file(home() / "pyproject.toml",
             "[project]\nname = 'ours'\nversion = '1'\nrequires-python = '>=3.11'\n"
             "dependencies = ['torch<2.9']\n[dependency-groups]\ntest = ['helper', 'pytest']\n");
  write_file(home() / "test_x.py", std::string(kRecordsHelper) + "def test_a(): pass\n");
  uv({"lock"});
  const std::string lock = read_file(home() / "uv.lock");
  publish_newer();
  expect_only_torch_to_move({"--", "pytest"});
  EXPECT_EQ(test_effects().at("test_a"), "passed passed unaffected");
  EXPECT_EQ(read_file(home() / "uv.lock"), lock);
  EXPECT_FALSE(fs::exists(home() / ".venv"));

  uv({"export", "--frozen", "--group", "test", "--output-file", "pylock.toml"});
  fs::remove(home() / "uv.lock");
  expect_only_torch_to_move({"--", "pytest"});
}

TEST_F(PythonProjects, ALockedPackageIsWatchedUnderUvRunAndUnderItsOwnPythonPath) {
  write_file(
      home() / "pyproject.toml",
      "[project]\nname = 'ours'\nversion = '1'\nrequires-python = '>=3.11'\n"
      "dependencies = ['torch<2.9', 'helper', 'pytest']\n"
      "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n");
  write_file(home() / "src/ours/__init__.py", kRecordsHelper);
  write_file(home() / "test_x.py", "import ours\ndef test_a(): pass\n");
  uv({"lock"});
  publish_newer();
  for (const Strings& options :
       {Strings{"--", "uv", "run", "pytest"}, Strings{"--", "env", "PYTHONPATH=src", "pytest"}}) {
    expect_only_torch_to_move(options);
    EXPECT_EQ(test_effects().at("test_a"), "passed passed unaffected");
  }
  EXPECT_FALSE(fs::exists(home() / ".venv"));
  // The project is resolved again, now that uv has it in its cache.
  expect_only_torch_to_move({"--from", "2.8.0", "--", "pytest"});
}

TEST_F(PythonProjects, HashedRequirementsAreUsedAndChecked) {
  write_file(home() / "requirements.in", "torch\nhelper\n");
  uv({"pip", "compile", "requirements.in", "--generate-hashes", "-o", "requirements.txt"});
  const std::string hashed = read_file(home() / "requirements.txt");
  ASSERT_THAT(hashed, HasSubstr("--hash=sha256:"));
  publish_newer();
  expect_only_torch_to_move({"script.py"});
  expect_only_torch_to_move(
      {"--from", "2.8", "--with-requirements", "requirements.txt", "script.py"});

  write_file(home() / "requirements.txt",
             Pattern("sha256:[0-9a-f]{8}").replace_in(hashed, "sha256:00000000"));
  const Outputs outputs = upgrade({"script.py"});
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.out, HasSubstr("Hash mismatch"));
}

TEST_F(PythonProjects, ASetupPyIsInstalledWithItsTestExtra) {
  write_file(home() / "setup.py",
             "import setuptools\nsetuptools.setup(name='ours', package_dir={'': 'src'}, "
             "packages=['ours'], install_requires=['torch==2.8.0'], "
             "extras_require={'test': ['helper<2']})\n");
  write_file(home() / "src/ours/__init__.py", kRecordsHelper);
  write_file(home() / "tests/test_x.py", "import ours\ndef test_a(): pass\n");
  publish_newer();
  expect_only_torch_to_move({"--from", "2.8", "--", "pytest"});
}

TEST_F(PythonProjects, APackagesOwnMetadataWinsOverAStalePinWithAWarning) {
  write_file(home() / "setup.py",
             "import setuptools\nsetuptools.setup(name='ours', py_modules=[], "
             "install_requires=['torch', 'helper>=2'])\n");
  write_file(home() / "requirements.txt", "helper==1.0\n");
  publish_newer();
  const Outputs outputs = upgrade({"--from", "2.8", "script.py"});
  EXPECT_EQ(outputs.status, 0) << outputs;
  EXPECT_THAT(outputs.err, HasSubstr("helper 2.0 in place of 1.0"));
}

TEST_F(PythonProjects, APoetryLockIsPreferred) {
  write_file(home() / "pyproject.toml",
             "[tool.poetry]\npackage-mode = false\n"
             "[tool.poetry.dependencies]\npython = '^3.11'\ntorch = '^2.8'\nhelper = '*'\n");
  write_file(home() / "poetry.lock",
             "[[package]]\nname = 'helper'\nversion = '1.0'\n"
             "[[package]]\nname = 'torch'\nversion = '2.8.0'\n");
  publish_newer();
  expect_only_torch_to_move({"script.py"});
}

TEST_F(PythonProjects, APackageThatHadToMoveIsListedAndTakesItsOwnBlame) {
  write_file(home() / "requirements.txt", "torch==2.8.0\nhelper==1.0\n");
  write_file(home() / "test_x.py", R"py(
import helper, torch
def test_helper():
    if helper.version != "1.0": raise KeyError("helper")
def test_torch():
    if torch.__version__ != "2.8.0": raise ValueError("torch")
if (torch.__version__, helper.version) != ("2.8.0", "2.0"):
    def test_that_the_control_lacks(): test_torch()
)py");
  publish_newer("Requires-Dist: helper>=2\n");
  const Outputs outputs = upgrade({"--", "pytest"});
  EXPECT_EQ(document["upgrade"]["moved"].dump(), R"([{"from":"1.0","name":"helper","to":"2.0"}])");
  const nlohmann::json& causes = document["upgrade"]["causes"];
  ASSERT_EQ(causes.size(), 2U) << outputs;
  EXPECT_EQ(join({causes[0]["type"], causes[0]["blame"], causes[1]["blame"]}, " "),
            "ValueError torch other");
  EXPECT_THAT(outputs.out, HasSubstr("Not from torch"));
}

TEST_F(PythonProjects, ACompanionMovesWithTorchAndOneThatDoesNotLoadIsAnError) {
  write_file(home() / "requirements.txt", "torch==2.8.0\ntorchaudio==2.8.0\n");
  write_file(home() / "script.py",
             "import torch, torchaudio\nassert torchaudio.built_for == torch.__version__\n");
  publish_newer();
  publish_wheel("torch", "2.10.0", torch_module("2.10.0"));
  for (const std::string version : {"2.8.0", "2.9.1", "2.10.0"}) {
    publish_wheel("torchaudio", version,
                  version == "2.10.0" ? "raise OSError('it is damaged')"
                                      : fmt::format("built_for = '{}'", version),
                  fmt::format("Requires-Dist: torch=={}\n", version));
  }
  Outputs outputs = upgrade({"script.py"});
  EXPECT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(document["upgrade"]["moved"][0]["name"], "torchaudio");
  outputs = call_with_json({"run", "--torch", "2.10", "script.py"});
  EXPECT_EQ(outputs.ending(""), "error");
  EXPECT_THAT(outputs.cell("")["reason"], HasSubstr("torchaudio does not load"));
}

TEST_F(PythonProjects, WhatCannotBeInstalledIsAnErrorThatNamesIt) {
  publish_newer();
  write_file(home() / "requirements.txt", "torch\nnowhere\n");
  Outputs outputs = upgrade({"--from", "2.8", "script.py"});
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.out, HasSubstr("nowhere"));

  write_file(home() / "requirements.txt", "torch\n");
  outputs = upgrade({"--from", "2.8", "script.py"});
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.out, HasSubstr("no module helper"));
  outputs = upgrade({"--from", "2.8", "--python", "3.99", "script.py"});
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.out, HasSubstr("3.99"));
}

TEST_F(PythonProjects, ABuildFromSourceIsAnnounced) {
  const TempFolder sources;
  write_file(sources.path() / "slow-1.0/setup.py",
             "import setuptools\nsetuptools.setup(name='slow', version='1.0')\n");
  output_of({.arguments = {"tar", "czf", "slow-1.0.tar.gz", "slow-1.0"}, .folder = sources.path()},
            "make a source package");
  write_file(home() / "requirements.txt",
             fmt::format("--find-links {}\nhelper\nslow\n", sources.path().string()));
  const Outputs outputs = torchrepro({"run", "--torch", "2.8", "script.py"});
  EXPECT_EQ(outputs.status, 0) << outputs;
  EXPECT_THAT(outputs.err, HasSubstr("building slow 1.0 from source"));
}

}  // namespace
}  // namespace torchrepro
