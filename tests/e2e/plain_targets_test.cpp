// Tests scripts and commands that have no manifest, and their dependencies.

#include "e2e/fake_torch.hpp"

namespace torchrepro {
namespace {

class PlainTargets : public FakeTorch {
 protected:
  PlainTargets() : torch(make_venv("env", "2.8.0")) {}

  Outputs run(const std::string& script, Strings more = {}) {
    write_file(home() / "sub/repro.py", script);
    if (std::find(more.begin(), more.end(), "--") == more.end()) more.emplace_back("sub/repro.py");
    more.insert(more.begin(), {"run", "--torch", "./env"});
    return call_with_json(more);
  }

  fs::path torch;
};

TEST_F(PlainTargets, AScriptRunsAsItWouldByHandExceptThatGraphCachesAreOff) {
  write_file(home() / "sub/sibling.py", "");
  write_file(home() / "data.txt", "");
  write_file(home() / "mine/sitecustomize.py", "import sys; sys.mine = True");
  set_variable("PYTHONPATH", "mine");
  set_variable("TORCH_LOGS", "+dynamo");
  set_variable("TORCHINDUCTOR_AUTOGRAD_CACHE", "1");
  const Outputs outputs = run(R"py(
import os, sys, threading, sibling, torch, torchrepro
assert sys.argv == ["sub/repro.py"] and __spec__ is None and sys.mine and os.path.exists("data.txt")
assert os.environ["TORCH_LOGS"] == "+dynamo" and "RANK" not in os.environ
assert os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] == "0" and os.environ["TORCHINDUCTOR_AUTOGRAD_CACHE"] == "1"
sys.excepthook(ValueError, ValueError("only printed"), None)
threading.Thread(target=lambda: 1 / 0).start()
torchrepro.record("answer", 42)
)py");
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_EQ(outputs.cell("")["records"][0]["value"], 42);
  EXPECT_THAT(torchrepro({"show", "sub/repro.py"}).out, HasSubstr("answer = 42"));
  EXPECT_TRUE(capture(command_of("sh", {"-c", outputs.cell("")["command"]})).status.ok());
}

TEST_F(PlainTargets, RanksGetTorchrunsVariables) {
  const Outputs outputs = run(
      "import os\nassert os.environ['RANK'] != '1', os.environ['WORLD_SIZE']", {"--ranks", "1,3"});
  EXPECT_EQ(outputs.cells[0]["verdict"], "passed");
  EXPECT_EQ(outputs.cells[1]["failure"]["rank"], 1);
  EXPECT_EQ(outputs.cells[1]["failure"]["message"], "3");
}

TEST_F(PlainTargets, ACommandsFailureIsFoundBehindAShellOrInItsLog) {
  const Strings in_shell = {"--", "sh", "-c", "python sub/repro.py; exit $?"};
  EXPECT_EQ(run("raise ValueError('boom')", in_shell).cell("")["failure"]["type"], "ValueError");
  EXPECT_EQ(run("import ctypes; ctypes.string_at(0)", in_shell).cell("")["failure"]["signal"],
            "SIGSEGV");
  EXPECT_EQ(run("raise ValueError('boom')", {"--", "sh", "-c", "python sub/repro.py; true"}).status,
            0);
  EXPECT_EQ(run("import sys; sys.excepthook = lambda *_: None; {}[1]").cell("")["failure"]["type"],
            "KeyError");
  EXPECT_EQ(
      run("import unittest\nclass T(unittest.TestCase):\n  def test(self): {}[1]\nunittest.main()")
          .cell("")["failure"]["type"],
      "KeyError");
}

TEST_F(PlainTargets, TestsThatWereAllSkippedAreNoPass) {
  const std::string skipped =
      "import unittest\nclass T(unittest.TestCase):\n  def test_a(self): self.skipTest('old')\n";
  EXPECT_EQ(run(skipped + "unittest.main()").status, 77);
  EXPECT_EQ(run(skipped + "  def test_b(self): pass\nunittest.main()").status, 0);
}

TEST_F(PlainTargets, ImportingAnotherTorchIsAnError) {
  make_venv("other", "2.8.0");
  const Outputs foreign = run("import torch", {"--", "other/bin/python", "sub/repro.py"});
  EXPECT_EQ(foreign.status, 3);
  EXPECT_THAT(foreign.out, HasSubstr("not the one under test"));
  EXPECT_THAT(run("", {"--", "env", "PYTHONPATH=.", "python", "sub/repro.py"}).err,
              HasSubstr("nothing confirms which torch ran"));
  write_file(home() / "sub/torch/__init__.py", torch_module("2.8.0"));
  EXPECT_EQ(run("import torch").ending(""), "error");
}

TEST_F(PlainTargets, DependenciesSuitTheTorchAndNeverReplaceIt) {
  publish_wheel("torch", "2.9.0", torch_module("2.9.0"));
  publish_wheel("vision", "8", "made_for = 8", "Requires-Dist: torch==2.8.0\n");
  publish_wheel("vision", "9", "made_for = 9", "Requires-Dist: torch==2.9.0\n");
  publish_wheel("pinned", "1", "", "Requires-Dist: torch==2.9.0\nRequires-Dist: vision\n");
  const std::string script =
      "import torch, pinned, vision\nassert (torch.__version__, vision.made_for) == ('2.8.0', 8)\n";
  const Outputs outputs =
      run("# /// script\n# dependencies = ['torch==2.9.0', 'pinned']\n# ///\n" + script);
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_THAT(outputs.err, HasSubstr("pinned asks for torch==2.9.0, and runs on torch 2.8.0"));
  EXPECT_EQ(outputs.cell("")["env"]["packages"].dump(), R"({"pinned":"1","vision":"8"})");

  EXPECT_THAT(run(script, {"--with", "pinned"}).err, Not(HasSubstr("installing")));
  EXPECT_EQ(run(script).cell("")["failure"]["type"], "ModuleNotFoundError");
  EXPECT_EQ(run(script, {"--with", "absent"}).ending(""), "error");
  EXPECT_EQ(run("# /// script\n# requires-python = '<3'\n# ///").status, 77);
}

TEST_F(PlainTargets, APinOfTorchIsFoundAtAnyDepthAndMarkersAreEvaluated) {
  set_variable("FORCE_COLOR", "1");
  publish_wheel("outer", "1", "",
                "Provides-Extra: more-io\nProvides-Extra: other\n"
                "Requires-Dist: torch>=2\n"
                "Requires-Dist: pinned; 'more-io' == extra and python_version >= '3'\n"
                "Requires-Dist: absent; extra == 'other'\n"
                "Requires-Dist: absent; sys_platform == 'win32'\n");
  publish_wheel("pinned", "1", "", "Requires-Dist: Torch (==2.9.0)\nRequires-Dist: outer\n");
  const Outputs outputs = run("import outer, pinned", {"--with", "outer[more-io]"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_THAT(outputs.err, HasSubstr("pinned asks for Torch==2.9.0"));
  EXPECT_THAT(outputs.err, Not(HasSubstr("outer asks for")));
  EXPECT_EQ(outputs.cell("")["env"]["packages"].dump(), R"({"outer":"1","pinned":"1"})");
}

TEST_F(PlainTargets, AConflictThatIsNotOverTorchIsAnError) {
  publish_wheel("shared", "1", "");
  publish_wheel("shared", "2", "");
  publish_wheel("modern", "1", "", "Requires-Dist: torch>=2\nRequires-Dist: shared>=2\n");
  const Outputs outputs = run("", {"--with", "shared<2,modern"});
  EXPECT_EQ(outputs.ending(""), "error");
  EXPECT_THAT(outputs.out, HasSubstr("cannot install shared<2, modern beside torch 2.8.0"));

  // The newest version of this package asks for another torch, but that is not the conflict.
  publish_wheel("vision", "1", "", "Requires-Dist: torch==2.8.0\n");
  publish_wheel("vision", "2", "", "Requires-Dist: torch==2.9.0\n");
  EXPECT_EQ(run("", {"--with", "shared<2,modern,vision"}).ending(""), "error");
}

TEST_F(PlainTargets, AVersionThatTorchOrTheUserDoesNotAcceptGetsAWarning) {
  write_file(torch.parent_path() / "torch-2.8.0.dist-info/METADATA",
             "Metadata-Version: 2.1\nName: torch\nVersion: 2.8.0\n"
             "Requires-Dist: shared>=3\nRequires-Dist: absent\n");
  publish_wheel("shared", "1", "");
  publish_wheel("shared", "2", "");
  publish_wheel("pinned", "1", "", "Requires-Dist: torch==2.9.0\nRequires-Dist: shared>=2\n");
  const Outputs outputs = run("", {"--with", "shared<2,pinned"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_THAT(outputs.err,
              AllOf(HasSubstr("torch 2.8.0 has requirement shared>=3, but you have shared 2."),
                    HasSubstr("shared<2 is required, but another dependency installed shared 2"),
                    Not(HasSubstr("absent"))));
}

TEST_F(PlainTargets, AnEditToAnEditableProjectTakesEffect) {
  write_file(home() / "project/pyproject.toml",
             "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n");
  write_file(home() / "project/backend.py", R"py(
import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/mine-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("mine.pth", os.path.abspath("src"))
        wheel.writestr("mine-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
        wheel.writestr("mine-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("mine-1.dist-info/RECORD", "")
    return "mine-1-py3-none-any.whl"
)py");
  write_file(home() / "project/src/mine.py", "raise ValueError");
  EXPECT_EQ(run("import mine", {"--with-editable", "project"}).cell("")["failure"]["type"],
            "ValueError");
  write_file(home() / "project/src/mine.py", "");
  EXPECT_EQ(run("import mine", {"--with-editable", "project"}).status, 0);
}

TEST_F(PlainTargets, ASweepOrdersPathsByVersionAndFindsAFailureBetweenTwoPasses) {
  make_venv("b", "2.9.0");
  make_venv("c", "2.10.0");
  const Outputs outputs =
      run("import torch\nassert torch.__version__ != '2.9.0', 'boom'", {"--torch", "./c,./b"});
  EXPECT_EQ(outputs.status, 1);
  EXPECT_THAT(outputs.out,
              AllOf(HasSubstr("A  AssertionError: boom"), HasSubstr("broke  after 2.8.0, by 2.9.0"),
                    HasSubstr("fixed  after 2.9.0, by 2.10.0"),
                    HasSubstr("torchrepro bisect sub/repro.py --good")));
  EXPECT_EQ(document["sweeps"][0]["transitions"][1]["kind"], "fixed");
}

}  // namespace
}  // namespace torchrepro
