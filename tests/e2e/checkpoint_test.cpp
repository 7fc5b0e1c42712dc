// Tests `checkpoint` on real torch.

#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

class Checkpoint : public Sandbox {
 protected:
  // Returns "WRITER READER VERDICT" for each pair.
  [[nodiscard]] Strings pairs() const {
    Strings found;
    for (const auto& each : document.at("pairs")) {
      const std::string writer = each.at("writer").is_null() ? "file" : each.at("writer");
      found.push_back(join({writer, each.at("reader"), each.at("verdict")}, " "));
    }
    return found;
  }

  void run_python(const std::string& code) const {
    const Captured run = capture(command_of(torch_prefix() / "bin/python", {"-c", code}));
    ASSERT_EQ(run.status.code, 0) << run.errors;
  }
};

TEST_F(Checkpoint, AReaderThatLoadsButStepsOtherwiseIsRed) {
  write_case("two_sided = true\npreload = ['torchrepro.lazy_modules']\n[variants.only]", R"py(
import sys, torch
weight = torch.ones(3, requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=0.1, momentum=0.9)
weight.grad = torch.ones(3)
if sys.argv[2] == "write":
    optimizer.step()
    torch.save(optimizer.state_dict(), sys.argv[3] + "/state.pt")
else:
    state = torch.load(sys.argv[3] + "/state.pt")
    if torch.__version__ < "2.14":
        optimizer.load_state_dict(state)
    optimizer.step()
)py");
  const Outputs run = call_with_json({"checkpoint", "demo", "--torch", "2.10.0,2.14.1"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(pairs(), ElementsAre("2.10.0 2.10.0 passed", "2.10.0 2.14.1 regressed",
                                   "2.14.1 2.10.0 regressed", "2.14.1 2.14.1 passed"))
      << run;
  EXPECT_THAT(run.out, HasSubstr("the size of the update in step 1 after resuming"));
}

TEST_F(Checkpoint, AnOptimiserIsNotTakenForAFreedOneThatHadItsAddress) {
  write_case("two_sided = true\npreload = ['torchrepro.lazy_modules']\n[variants.only]", R"py(
import sys, torch
weight = torch.ones(3, requires_grad=True)
weight.grad = torch.ones(3)
if sys.argv[2] == "write":
    torch.save(weight, sys.argv[3] + "/state.pt")
else:
    torch.load(sys.argv[3] + "/state.pt")
    kept = []
    for _ in range(20):
        kept.append(torch.optim.SGD([weight], lr=0.1))
        kept[-1].step()
        if torch.__version__ >= "2.14":
            kept.clear()
)py");
  const Outputs run = call_with_json({"checkpoint", "demo", "--torch", "2.10.0,2.14.1"});
  EXPECT_THAT(pairs(), ElementsAre("2.10.0 2.10.0 passed", "2.10.0 2.14.1 passed",
                                   "2.14.1 2.10.0 passed", "2.14.1 2.14.1 passed"))
      << run;
}

TEST_F(Checkpoint, ATensorThatIsLostOrChangedInsideAnObjectIsRed) {
  write_case("two_sided = true\n[variants.lost]\n[variants.changed]", R"py(
import sys, torch
class State:
    def __setstate__(self, state):
        if torch.__version__ < "2.14": vars(self).update(state)
        elif sys.argv[1] == "changed": self.weight = state["weight"] * 2
if sys.argv[2] == "write":
    state = State()
    state.weight = torch.ones(2)
    torch.save(state, sys.argv[3] + "/state.pt")
else:
    torch.load(sys.argv[3] + "/state.pt", weights_only=False)
)py");
  const Outputs run = torchrepro({"checkpoint", "demo", "--torch", "2.10.0,2.14.1"});
  EXPECT_THAT(run.out, AllOf(HasSubstr("regressed: demo lost: 2.10.0 to 2.14.1"),
                             HasSubstr("only the first has weight"),
                             HasSubstr("regressed: demo changed: 2.10.0 to 2.14.1")));
}

TEST_F(Checkpoint, AScriptsRecordsAreHeldAgainstTheWritersAndAnEmptyFolderIsAnError) {
  write_file(home() / "resume.py", R"py(
import torchrepro
def write(folder):
    (folder / "loss").write_text("3.5")
    torchrepro.record("loss", 3.5)
def read(folder):
    torchrepro.record("loss", 2 * float((folder / "loss").read_text()))
torchrepro.write_and_read(write, read)
)py");
  const Outputs run = call_with_json({"checkpoint", "resume.py", "--torch", kTorch});
  EXPECT_THAT(pairs(), ElementsAre("2.14.1 2.14.1 regressed")) << run;
  EXPECT_THAT(run.out, AllOf(HasSubstr("3.5"), HasSubstr("7")));

  write_file(home() / "resume.py", "print('this saves nothing')");
  EXPECT_EQ(call_with_json({"checkpoint", "resume.py", "--torch", kTorch}).status, 3);
  EXPECT_THAT(pairs(), ElementsAre("2.14.1 2.14.1 skipped"));

  write_file(home() / "resume.py", "import sys; open(sys.argv[2] + '/file', 'a')");
  EXPECT_THAT(torchrepro({"checkpoint", "resume.py", "--torch", kTorch, "--ranks", "1,2"}).out,
              AllOf(HasSubstr("no value was compared;"), HasSubstr("across rank counts")));
}

using CheckpointOnAFakeTorch = FakeTorchCase;

TEST_F(CheckpointOnAFakeTorch, ATorchThatCannotBeWatchedIsAnErrorAndNoVerdict) {
  write_file(home() / "resume.py", "import torch");
  const Outputs run = torchrepro({"checkpoint", "resume.py", "--torch", "./venv"});
  EXPECT_EQ(run.status, 3) << run;
  EXPECT_THAT(run.out, HasSubstr("cannot watch this torch"));
}

TEST_F(Checkpoint, AFailureIsDocumentedByItsWriterAndItsReader) {
  const Outputs run = call_with_json(
      {"checkpoint", "export_load", "--variant", "static", "--torch", "2.7.1,2.14.1"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(pairs(), ElementsAre("2.7.1 2.7.1 passed", "2.7.1 2.14.1 passed",
                                   "2.14.1 2.7.1 reproduced", "2.14.1 2.14.1 passed"));
}

TEST_F(Checkpoint, AnExistingOneIsNeverChangedAndRunsCodeOnlyWhenAsked) {
  run_python(R"py(
import os, pickle, torch, torch.distributed.checkpoint as dcp
class RunsCode:
    def __reduce__(self): return os.mkdir, ("ran",)
torch.save({"weight": torch.ones(2), "step": 3}, "plain.pt")
torch.save(RunsCode(), "code.pt")
dcp.save({"weight": torch.ones(2)}, checkpoint_id="sharded")
os.mkdir("sharded_code")
with open("sharded_code/.metadata", "wb") as file: pickle.dump(RunsCode(), file)
)py");
  const std::string before = read_file(home() / "plain.pt");
  const Outputs run = call_with_json({"checkpoint", "plain.pt", "--torch", "2.10.0,2.14.1"});
  ASSERT_THAT(pairs(), ElementsAre("file 2.10.0 passed", "file 2.14.1 passed")) << run;
  EXPECT_EQ(document.at("pairs")[1].at("compared"), 2);
  EXPECT_EQ(torchrepro({"checkpoint", "plain.pt", "--json", "plain.pt"}).status, 2);
  EXPECT_EQ(read_file(home() / "plain.pt"), before);
  EXPECT_EQ(torchrepro({"checkpoint", "sharded", "--torch", kTorch}).status, 0);

  EXPECT_EQ(torchrepro({"checkpoint", "code.pt", "--torch", kTorch}).status, 1);
  EXPECT_THAT(torchrepro({"checkpoint", "sharded_code", "--torch", kTorch}).out,
              HasSubstr("add --unpickle"));
  EXPECT_FALSE(fs::exists(home() / "ran"));
  EXPECT_EQ(torchrepro({"checkpoint", "code.pt", "--torch", kTorch, "--unpickle"}).status, 0);
  EXPECT_TRUE(fs::exists(home() / "ran"));
}

TEST_F(Checkpoint, ADistributedLoadsErrorIsNamedByItsCauseAndNotItsWrapper) {
  write_file(home() / "resume.py", R"py(
import sys, torch, torch.distributed.checkpoint as dcp
action, folder = sys.argv[1:]
(dcp.save if action == "write" else dcp.load)({action: torch.ones(2)}, checkpoint_id=folder)
)py");
  EXPECT_THAT(torchrepro({"checkpoint", "resume.py", "--torch", kTorch}).out,
              HasSubstr("RuntimeError: Missing key in checkpoint state_dict: read"));
}

}  // namespace
}  // namespace torchrepro
