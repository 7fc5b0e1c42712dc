// Tests `reduce` with the real reducer, on two fake versions of torch.

#include <fmt/format.h>

#include "e2e/fake_project.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

class Reduce : public FakeProject {
 protected:
  Reduce() {
    set_variable("PIP_FIND_LINKS", test_packages() / "wheels");
    for (const bool is_new : {false, true}) {
      write_file((is_new ? new_torch : old_torch) / "ops.py",
                 fmt::format("def pairs(a, b):\n  return list(zip(a, b, strict={0}))\n"
                             "def half(x):\n  return x * (0.51 if {0} else 0.5)\n",
                             is_new ? "True" : "False"));
    }
  }

  // Returns the small script, or else all that was printed.
  std::string reduced(const std::string& script, const Strings& more = {}) {
    write_file(home() / "train.py", script);
    Strings words = {"reduce", "train.py", "--good",   "./old",
                     "--bad",  "./new",    "--output", "small.py"};
    append(words, more);
    outputs = call_with_json(words);
    return outputs.status == 0 ? read_file(home() / "small.py") : outputs.err + outputs.out;
  }

  fs::path old_torch = make_venv("old", "2.1.0");
  fs::path new_torch = make_venv("new", "2.2.0");
  Outputs outputs;
};

TEST_F(Reduce, LeavesAFormattedScriptThatIsReportedWithItsProofAndMakesACase) {
  const std::string small = reduced(R"py(
import json, math
import torch.ops
class Meter:
    def __init__(self): self.total = 0
    def add(self, x): self.total += x
def main(epochs=100):
    meter = Meter()
    for epoch in range(epochs):
        meter.add(math.sqrt(epoch))
        torch.ops.pairs('ab', 'abc')
    print(json.dumps(meter.total))
if __name__ == '__main__':
    main()
)py",
                                    {"--report", "report.md"});
  EXPECT_EQ(small,
            "# Reduced by torchrepro. It passes on torch 2.1.0 and fails on 2.2.0.\n"
            "import torch.ops\n\ntorch.ops.pairs(\"ab\", \"abc\")\n");
  EXPECT_EQ(document["reduction"]["lines"], 4);
  EXPECT_EQ(document["proof"]["functions"][0]["function"], "pairs");
  EXPECT_THAT(read_file(home() / "report.md"), AllOf(HasSubstr(small), HasSubstr("### The proof")));
  const Outputs made = torchrepro({"new", "demo", "--from", "small.py", "--torch", "./old,./new"});
  EXPECT_EQ(made.status, 0) << made;
}

TEST_F(Reduce, TrialsDoNotImportTorchsModulesAgain) {
  const TempFolder counts;
  append_to_file(new_torch / "ops.py",
                 fmt::format("open('{}/imports', 'a').write('x')\n", counts.path().string()));
  // Real torch too makes a temporary folder on import, and removes it at exit.
  append_to_file(new_torch / "ops.py",
                 "import atexit, tempfile\n"
                 "atexit.register(tempfile.TemporaryDirectory().cleanup)\n");
  std::string script = "import torch.ops\n";
  for (int i = 1; i <= 30; ++i) script += fmt::format("x{} = x{} + 1\n", i, i - 1);
  reduced("x0 = 0\n" + script + "torch.ops.pairs('a', 'b' * x30)\n",
          {"--allow-write", counts.path(), "--proof-budget", "0"});
  ASSERT_GT(document["reduction"]["trials"], 20) << outputs;
  EXPECT_LT(read_file(counts.path() / "imports").size(), 12U);
}

TEST_F(Reduce, KeepsTheScriptsOwnCheckAndDoesNotSlipToAnotherFailure) {
  write_file(home() / "sizes.py", "SIZE = 2\n");
  const std::string small = reduced(
      "import torch.ops, sizes\nx = 5\ngot = torch.ops.half(sizes.SIZE)\nassert got == 1\n"
      "assert torch.ops.half(4) == 2\ntorch.ops.pairs('a', 'ab')\n");
  EXPECT_THAT(small, AllOf(HasSubstr("half(sizes.SIZE)\nassert got == 1\n"),
                           Not(HasSubstr("x = 5")), Not(HasSubstr("pairs"))));
}

TEST_F(Reduce, ChangedCopiesCannotHarmTheUsersFilesOrRelyOnEarlierOutputs) {
  const TempFolder outside;
  for (const fs::path& file : {outside.path() / "data", home() / "runs/best", home() / "input"})
    write_file(file, "ab");
  const std::string small = reduced(fmt::format(R"py(
import os, shutil, torch.ops
def main():
    for root in "runs", "{}":
        name = root + "/old"
        shutil.rmtree(name, ignore_errors=True)
        torch.ops.half(len(name))
    with open("runs/last", "w") as file:
        file.write(open("input").read() * 2)
    torch.ops.pairs(name[:0] + "a", open("runs/last").read())
main()
)py",
                                                outside.path().string()));
  EXPECT_THAT(small, HasSubstr("torch.ops.pairs("));
  for (const fs::path& file : {outside.path() / "data", home() / "runs/best", home() / "input"})
    EXPECT_EQ(read_file(file), "ab");
  fs::remove(home() / "runs/last");
  EXPECT_EQ(torchrepro({"run", "small.py", "--torch", "./old"}).status, 0);
}

// The reducer tries 0 for each number, and the script would ignore a refusal.
TEST_F(Reduce, TheResultNeverTriesToChangeTheUsersFiles) {
  for (const char* file : {"ckpts/1/state", "ckpts/2/state", "key"}) write_file(home() / file, "x");
  write_file(home() / "ckpt.py", R"py(
import os, shutil
def resume(keep, mode=None):
    names = sorted(os.listdir("ckpts"))
    for old in names[: max(len(names) - keep, 0)]: shutil.rmtree("ckpts/" + old, ignore_errors=True)
    try: mode is None or mode == 600 or os.chmod("key", mode)
    except OSError: pass
    return names
)py");
  const fs::perms before = fs::status(home() / "key").permissions();
  EXPECT_THAT(reduced("import ckpt, torch.ops\ntorch.ops.pairs(ckpt.resume(10, 600), 'abc')\n"),
              HasSubstr("pairs("));
  EXPECT_EQ(document["certainty"], "proved");
  EXPECT_EQ(torchrepro({"run", "small.py", "--torch", "./old"}).status, 0);
  EXPECT_TRUE(fs::exists(home() / "ckpts/1/state"));
  EXPECT_EQ(fs::status(home() / "key").permissions(), before);
}

TEST_F(Reduce, AValueInTheMessageDoesNotBecomeZero) {
  append_to_file(old_torch / "ops.py", "def every(n): pass\n");
  append_to_file(new_torch / "ops.py",
                 "def every(n): raise ValueError(f'need a positive int, got {n}')\n");
  EXPECT_THAT(reduced("import torch.ops\ntorch.ops.every(3 / 2)"), HasSubstr("every(3 / 2)"));
}

TEST_F(Reduce, AScriptThatWritesElsewhereNeedsPermission) {
  const TempFolder outside;
  const std::string script =
      fmt::format("import torch.ops\nopen('{}/log', 'w')\ntorch.ops.pairs('a', 'ab')\n",
                  outside.path().string());
  EXPECT_THAT(reduced(script), AllOf(HasSubstr("would change " + outside.path().string()),
                                     HasSubstr("--allow-write")));
  EXPECT_EQ(outputs.status, 4);
  EXPECT_THAT(reduced(script, {"--allow-write", outside.path()}), Not(HasSubstr("open(")));
  EXPECT_EQ(outputs.status, 0);
}

TEST_F(Reduce, RefusesWhatItCannotReduceAndNeverReplacesTheScript) {
  EXPECT_THAT(reduced("import torch"), HasSubstr("On 2.2.0 it passes"));
  EXPECT_EQ(outputs.status, 4);
  EXPECT_THAT(reduced("import torch\nraise OSError('both')"),
              HasSubstr("On 2.1.0 it fails with OSError: both"));
  EXPECT_FALSE(fs::exists(home() / "small.py"));
  write_file(home() / "helper.py", "x = 1");
  for (const Strings& words : {Strings{"train.py", "--output", "helper.py"},
                               Strings{"train.py", "--output", "./train.py"},
                               {"absent.py", "--output", "small.py"},
                               {"train.py", "--output", "absent/small.py"},
                               {"--output", "small.py", "--", "pytest"}}) {
    Strings all = {"reduce", "--good", "./old", "--bad", "./new"};
    append(all, words);
    EXPECT_EQ(torchrepro(all).status, 2) << join(words, " ");
  }
}

}  // namespace
}  // namespace torchrepro
