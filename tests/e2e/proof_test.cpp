// Tests the proof of a cause. Two fake versions of torch differ in the files that each test writes.

#include <fmt/format.h>

#include "e2e/fake_project.hpp"
#include "host/source_files.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

using testing::UnorderedElementsAre;

class ProofOfCause : public FakeProject {
 protected:
  void differ(const std::string& file, const std::string& older, const std::string& newer) const {
    if (!older.empty()) write_file(old_torch / file, older);
    if (!newer.empty()) write_file(new_torch / file, newer);
  }
  void share(const std::string& file, const std::string& text) const { differ(file, text, text); }

  // Returns each definition of the proof as "ACTION FILE NAME".
  Strings proved(const std::string& script, const Strings& more = {}) {
    if (!script.empty()) write_file(home() / "repro.py", script);
    Strings words = {"bisect", "--torch", "./old,./new", "--repeat", "1"};
    if (!contains(more, "--good")) append(words, {"--good", "./old", "--bad", "./new"});
    if (!contains(more, "--")) words.emplace_back("repro.py");
    append(words, more);
    outputs = call_with_json(words);
    EXPECT_EQ(outputs.status, 0) << outputs;
    return names_in(document["proof"], "functions");
  }

  static Strings names_in(const nlohmann::json& proof, const char* list) {
    Strings names;
    for (const nlohmann::json& each : proof.is_null() ? nlohmann::json::array() : proof[list])
      names.push_back(join({each["action"], each["file"], each["function"]}, " "));
    return names;
  }

  [[nodiscard]] std::string patch() const {
    return read_file(document["proof"]["patch"].get<std::string>());
  }

  std::string git(const Strings& words) {
    Strings all = {"git",         "-C", home() / "clone",          "-c",
                   "user.name=A", "-c", "user.email=a@example.org"};
    append(all, words);
    return output_of({.arguments = all}, "run git");
  }

  fs::path old_torch = make_venv("old", "2.1.0");
  fs::path new_torch = make_venv("new", "2.2.0");
  Outputs outputs;
};

constexpr const char* kLenient = R"py(
def log(): return 1
def pairs(a, b):
    first = log() + 1
    found = list(zip(a, b))
    last = log()
    return found
)py";
constexpr const char* kStrict = R"py(
def log(): return 2
def pairs(a: list, b: list):
    """Pairs them."""
    first = log() + 2
    if first: pass
    last = log()
    last += 1
    return list(zip(a, b, strict=True))
)py";
constexpr const char* kUsesPairs = "import torch.ops\nassert torch.ops.pairs([1], [1, 2])\n";

TEST_F(ProofOfCause, OneFunctionIsRevertedByAPatchThatAppliesAndNothingIsInstalled) {
  differ("ops.py", kLenient, kStrict);
  const std::string stamp = stamp_of_sources(new_torch);
  EXPECT_THAT(proved(kUsesPairs, {"--report", "report.md"}), ElementsAre("replaced ops.py pairs"));
  EXPECT_EQ(document["certainty"], "proved");
  EXPECT_EQ(document["explanation"]["hunks"][0]["function"], "pairs");
  EXPECT_THAT(outputs.out, HasSubstr("proved: pairs in torch/ops.py"));
  EXPECT_THAT(read_file(home() / "report.md"), HasSubstr("+    return found"));
  EXPECT_THAT(patch(), Not(HasSubstr("-    \"\"\"Pairs")));
  EXPECT_EQ(stamp_of_sources(new_torch), stamp);

  output_of({.arguments = {"git", "apply", document["proof"]["patch"]},
             .folder = new_torch.parent_path()},
            "apply");
  EXPECT_EQ(torchrepro({"run", "repro.py", "--torch", "./new"}).status, 0);
}

TEST_F(ProofOfCause, OnlyTheStatementsThatMatterAreInThePatch) {
  const auto source = [](int size, const char* strict) {
    return fmt::format("def pairs(a, b):\n    size = {}\n    a = a\n    return list(zip(a, b{}))\n",
                       size, strict);
  };
  differ("ops.py", source(1, ""), source(2, ", strict=True"));
  proved(kUsesPairs);
  EXPECT_THAT(patch(),
              AllOf(HasSubstr("+    return list(zip(a, b))\n"), HasSubstr("\n     size = 2\n")));
}

TEST_F(ProofOfCause, AFixIsProvedWithTheNewTextInTheOldVersion) {
  differ("ops.py", kStrict, kLenient);
  EXPECT_THAT(proved(kUsesPairs, {"--good", "./new", "--bad", "./old"}),
              ElementsAre("replaced ops.py pairs"));
}

TEST_F(ProofOfCause, TheEditReachesASubprocessAndEveryRank) {
  differ("ops.py", kLenient, kStrict);
  write_file(home() / "child.py", kUsesPairs);
  EXPECT_THAT(proved("import subprocess, sys, torch\nsubprocess.run([sys.executable, 'child.py'], "
                     "check=True)"),
              ElementsAre("replaced ops.py pairs"));
  EXPECT_THAT(
      proved("import os, torch\nif os.environ['RANK'] == '1': import child", {"--ranks", "2"}),
      ElementsAre("replaced ops.py pairs"));
  EXPECT_THAT(proved("", {"--", "sh", "-c", "python child.py"}),
              ElementsAre("replaced ops.py pairs"));
}

// Each environment has the program at a path of its own, as with `pytest`.
TEST_F(ProofOfCause, AProgramOfTheEnvironmentIsNotTheTargetsOwnCode) {
  differ("ops.py", kLenient, kStrict);
  for (const char* venv : {"old", "new"}) {
    write_program(home() / venv / "bin/tool", std::string("#!/usr/bin/env python\n") + kUsesPairs);
  }
  EXPECT_THAT(proved("", {"--", "tool"}), ElementsAre("replaced ops.py pairs")) << outputs;
}

TEST_F(ProofOfCause, ARemovedMethodComesBackWithWhatItNeeds) {
  differ("helpers.py", "def twice(x): return 2 * x\n", "");
  differ("nn.py",
         "from .helpers import twice\nclass Base:\n  def size(self): return 2\nclass Net(Base):\n"
         "  def count(self): return twice(super().size())\n  def other(self): pass\n",
         "class Base:\n  def size(self): return 2\nclass Net(Base):\n  def other(self): pass\n");
  EXPECT_THAT(proved("import torch.nn\nassert torch.nn.Net().count() == 4"),
              ElementsAre("added nn.py Net.count"));
  EXPECT_THAT(names_in(document["proof"], "supporting"),
              ElementsAre("added nn.py twice", "added helpers.py <module>"));
  EXPECT_THAT(outputs.out, Not(HasSubstr("compiled code")));
  EXPECT_THAT(proved("import torch.helpers"), ElementsAre("added helpers.py <module>"));
}

TEST_F(ProofOfCause, AFunctionThatMovedIsRevertedWhereItNowIs) {
  differ("ops.py", "from torch.first import scale\n", "from torch.inner import *\n");
  differ("first.py", "SCALE = 2\ndef scale(x): return x * SCALE\n", "");
  differ("inner.py", "", "def scale(x): return x * 3\n");
  EXPECT_THAT(proved("from torch import ops\nassert ops.scale(1) == 2"),
              ElementsAre("replaced inner.py scale"));
}

TEST_F(ProofOfCause, AConstantADecoratorAFieldAndANewOverrideAreFound) {
  const auto source = [](const char* eps, const char* decorator, const char* field,
                         const char* method) {
    return fmt::format(R"py(
import dataclasses
EPS = {}
def eps(): return EPS
def doubled(f): return lambda: 2 * f()
{}
def one(): return 1
@dataclasses.dataclass
class Options:
    lr: float = 1
    {}
class Base:
    def kind(self): return "base"
class Derived(Base):
    x = 0
    {}
)py",
                       eps, decorator, field, method);
  };
  differ("a.py", source("1e-8", "", "loud: bool = False", ""),
         source("1e-6", "@doubled", "", "def kind(self): return 'derived'"));
  for (const auto& [check, cause] : {std::pair("eps() == 1e-8", "replaced a.py EPS"),
                                     {"one() == 1", "replaced a.py one"},
                                     {"Options(loud=True)", "added a.py Options.loud"},
                                     {"Derived().kind() == 'base'", "removed a.py Derived.kind"}}) {
    EXPECT_THAT(proved(std::string("from torch.a import *\nassert ") + check), ElementsAre(cause))
        << outputs;
  }
}

TEST_F(ProofOfCause, WhatTheTargetOnlyReadsIsFoundThoughNoFunctionRuns) {
  const char* imports = "import dataclasses, enum\n";
  differ("a.py",
         std::string(imports) +
             "LIMIT = 3\nclass Kind(enum.Enum):\n  LAST = enum.auto()\nclass Oops(KeyError):\n  "
             "pass\n",
         std::string(imports) +
             "LIMIT = 4\nclass Kind(enum.Enum):\n  NEW = enum.auto()\n  LAST = enum.auto()\nclass "
             "Oops(OSError):\n  pass\n");
  const std::string point = std::string(imports) + "@dataclasses.dataclass\nclass Point:\n";
  differ("b.py", point + "  x: int\n  y: int\n", point + "  y: int\n  x: int\n");
  for (const auto& [check, cause] : {std::pair("a.LIMIT < 4", "replaced a.py LIMIT"),
                                     {"a.Kind.LAST.value == 1", "removed a.py Kind.NEW"},
                                     {"issubclass(a.Oops, KeyError)", "replaced a.py Oops"},
                                     {"b.Point(1, 2).x == 1", "replaced b.py <module>"}}) {
    EXPECT_THAT(proved(std::string("from torch import a, b\nassert ") + check), ElementsAre(cause))
        << outputs;
  }
}

TEST_F(ProofOfCause, ARevertThatSendsTheTargetDownAnotherPathIsNoProof) {
  share("work.py", "import torch\ndef run(): 1 / (torch.__version__ < '2.2')\n");
  differ("ops.py", "import torch\ndef ready(): return {'2.1.0': 1}[torch.__version__]\n",
         "def ready(): return 1\n");
  EXPECT_THAT(
      proved("from torch import ops, work\ntry: ops.ready() and work.run()\nexcept KeyError: pass"),
      IsEmpty());
  EXPECT_THAT(outputs.out, HasSubstr("only avoids the failure"));
}

TEST_F(ProofOfCause, WhatAModuleDoesOnImportIsRevertedInANewProcess) {
  const char* rest = "\nregister('add')\ndef look_up(name): return TABLE[name]\n";
  differ("table.py", std::string("TABLE = {}\ndef register(name): TABLE[name] = 1") + rest,
         std::string("TABLE = {}\ndef register(name): TABLE[name] = 2") + rest);
  EXPECT_THAT(proved("import torch.table\nassert torch.table.look_up('add') == 1"),
              ElementsAre("replaced table.py register"))
      << outputs;
}

TEST_F(ProofOfCause, TwoDefinitionsAreFoundAmongManyOfWhichSomeDoNotFit) {
  std::string older = "def unfit(): return 0\ndef a(): return 1\n";
  std::string newer = "def unfit(extra): return 0\ndef a(): return 2\n";
  for (int i = 0; i < 40; ++i) {
    older += fmt::format("def f{}(): return 0\n", i);
    newer += fmt::format("def f{}(): return 0 * 1\n", i);
  }
  differ("many.py", older + "def prepare(): unfit()\n", newer + "def prepare(): unfit(1)\n");
  differ("far.py", "def b(): return 1\n", "def b(): return 2\n");
  EXPECT_THAT(proved("from torch import many, far\nmany.prepare()\nfor i in range(40): "
                     "getattr(many, f'f{i}')()\n"
                     "assert many.a() + far.b() == 2"),
              UnorderedElementsAre("replaced many.py a", "replaced far.py b"));
  EXPECT_LT(document["proof"]["trials"], 45);
}

TEST_F(ProofOfCause, AChangedValueAWarningAndACrashAreProved) {
  differ("ops.py", "def half(x): return x * 0.5\ndef old(): pass\ndef free(): pass\n",
         "import os, warnings\ndef half(x): return x * 0.51\n"
         "def old(): warnings.warn('going', FutureWarning)\ndef free(): os.abort()\n");
  EXPECT_THAT(proved("import torch.ops\nprint(torch.ops.half(2))"),
              ElementsAre("replaced ops.py half"));
  EXPECT_THAT(
      proved("import torch.ops\ntorch.ops.old()", {"--", "python", "-W", "error", "repro.py"}),
      ElementsAre("replaced ops.py old"));
  EXPECT_THAT(proved("import torch.ops\ntorch.ops.free()"), ElementsAre("replaced ops.py free"));
}

// Reverting `available` makes the script pass, since it then leaves its check out.
TEST_F(ProofOfCause, ARevertThatSkipsTheCheckIsNoProof) {
  differ("ops.py", "import torch\ndef available(): return torch.__version__ < '2.2'\n",
         "def available(): return True\n");
  share("work.py", "import torch\ndef run(): return torch.__version__ < '2.2'\n");
  EXPECT_THAT(proved("from torch import ops, work\nif ops.available():\n    assert work.run()\n"),
              IsEmpty());
  EXPECT_THAT(document["proof_note"].get<std::string>(),
              HasSubstr("does not reach line 3 of repro.py"));
  EXPECT_NE(document["certainty"], "proved");
}

TEST_F(ProofOfCause, ARevertThatSkipsTorchsOwnWorkIsNoProof) {
  const std::string work = "import torch\ndef work(): assert torch.__version__ < '2.2'\n";
  differ("ops.py", work + "def step():\n  if torch.__version__ < '2.2': work()\n",
         work + "def step():\n  work()\n");
  EXPECT_THAT(proved("import torch.ops\ntorch.ops.step()"), IsEmpty());
  EXPECT_THAT(document["proof_note"].get<std::string>(),
              HasSubstr("no longer calls work in torch/ops.py"));
}

TEST_F(ProofOfCause, APassThatTheEditDidNotCauseIsNoProof) {
  differ("ops.py", "def f(): return 1\n", "def f(): return 1 * 1\n");
  EXPECT_THAT(
      proved("import os, torch.ops\ntorch.ops.f()\n"
             "edits = os.environ.get('TORCHREPRO_EDITS')\n"
             "assert torch.__version__ < '2.2' or edits and 'ops.py' in open(edits).read()"),
      IsEmpty());
  EXPECT_THAT(document["proof_note"].get<std::string>(),
              HasSubstr("also passes without the revert"));
}

TEST_F(ProofOfCause, CompiledCodeIsNamedOnlyIfNoChangedPythonRan) {
  for (const auto& [torch, result] : {std::pair(old_torch, "1"), {new_torch, "1 / 0"}}) {
    append_to_file(torch / "__init__.py",
                   "from torch import _C\nclamp = _C._VariableFunctions.clamp\n");
    write_file(torch / "_C.py",
               "import os\nclass _VariableFunctions:\n"
               "  clamp = eval(open(os.path.dirname(__file__) + '/kernel').read())\n");
    write_file(torch / "kernel", std::string("lambda: ") + result);
  }
  differ("ops.py", "def f(): return 1\n", "def f(): return 1 * 1\n");
  EXPECT_THAT(proved("import torch.ops\npass\ntorch.clamp()"), IsEmpty());
  EXPECT_THAT(outputs.out, HasSubstr("likely: compiled code; look at torch.clamp"));
  EXPECT_THAT(proved("import torch.ops\ntorch.ops.f()\ntorch.clamp()"), IsEmpty());
  EXPECT_THAT(outputs.out,
              AllOf(Not(HasSubstr("compiled code")), HasSubstr("reverting it changes nothing")));
  EXPECT_EQ(document["certainty"], "unknown");
}

TEST_F(ProofOfCause, WithoutABudgetTheAnswerIsOnlyLikely) {
  differ("ops.py", kLenient, kStrict);
  EXPECT_THAT(proved(kUsesPairs, {"--proof-budget", "0"}), IsEmpty());
  EXPECT_THAT(outputs.out, HasSubstr("likely: pairs in torch/ops.py"));
}

TEST_F(ProofOfCause, ACloneNamesTheCommitsThatChangedThoseLines) {
  const std::string lenient = "def pairs(a, b):\n    return list(zip(a, b))\n";
  const std::string strict = "def pairs(a, b):\n    return list(zip(a, b, strict=True))\n";
  const std::string gone = "def gone(): return 'a function that goes'\n";
  const std::string top = "def top(): return 2\n\n\n";
  differ("ops.py", "def top(): return 1\n\n\n" + lenient + "\n\n" + gone, top + strict + "\n\n");
  make_folders(home() / "clone");
  git({"init", "--quiet"});
  const auto commit = [this](const std::string& text, const char* subject) {
    write_file(home() / "clone/torch/ops.py", text);
    git({"add", "."});
    git({"commit", "--quiet", "-m", subject});
    return trim(git({"rev-parse", "HEAD"}));
  };
  const std::string first = commit(read_file(old_torch / "ops.py"), "Start");
  commit(top + lenient + "\n\n" + gone, "Change the top (#11)");
  commit(top + strict + "\n\n" + gone, "Make zip strict (#12)");
  const std::string last = commit(read_file(new_torch / "ops.py"), "Remove a function (#13)");
  write_file(old_torch / "__init__.py", torch_module("2.1.0", first));
  write_file(new_torch / "__init__.py", torch_module("2.2.0", last));
  for (const auto& [script, number] :
       {std::pair(kUsesPairs, 12), {"from torch.ops import gone", 13}}) {
    proved(script, {"--repo", "clone"});
    ASSERT_EQ(document["proof"]["commits"].size(), 1U) << outputs;
    EXPECT_EQ(document["proof"]["commits"][0]["pull_request"], number);
  }
  // The strict zip is also the fix for a script that wants the error.
  proved("import torch.ops\ntry: torch.ops.pairs([], [1])\nexcept ValueError: pass\nelse: assert 0",
         {"--repo", "clone", "--good", "./new", "--bad", "./old"});
  ASSERT_EQ(document["proof"]["commits"].size(), 1U) << outputs;
  EXPECT_EQ(document["proof"]["commits"][0]["subject"], "Make zip strict (#12)");
  write_file(old_torch / "__init__.py", torch_module("2.1.0", "absent"));
  EXPECT_THAT(proved(kUsesPairs, {"--repo", "clone"}), ElementsAre("replaced ops.py pairs"));
  EXPECT_THAT(outputs.out, HasSubstr("The commits are unknown"));
}

TEST_F(ProofOfCause, UpgradeProvesEachCauseOfASuite) {
  for (const fs::path& torch : {old_torch, new_torch})
    write_file(torch.parent_path() / "packages.pth", (test_packages() / "installed").string());
  differ("ops.py", kLenient, kStrict);
  write_file(home() / "test_x.py", R"py(
from torch import ops
def test_always(): raise OSError
def test_pairs(): assert ops.pairs([1], [1, 2])
def test_log(): assert ops.log() == 1
)py");
  outputs = call_with_json({"upgrade", "--from", "./old", "--to", "./new", "--no-catalogue",
                            "--bisect", "--torch", "./old,./new", "--", "python", "-m", "pytest"});
  Strings all;
  for (const nlohmann::json& cause : document["upgrade"]["causes"])
    append(all, names_in(cause["proof"], "functions"));
  EXPECT_THAT(all, UnorderedElementsAre("replaced ops.py pairs", "replaced ops.py log")) << outputs;
  EXPECT_THAT(outputs.out, HasSubstr("The cause is proved: log in torch/ops.py"));
  EXPECT_THAT(proved("", {"--", "python", "-m", "pytest"}), ElementsAre("replaced ops.py pairs"));
}

}  // namespace
}  // namespace torchrepro
