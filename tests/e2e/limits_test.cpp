// Tests what keeps the store bounded, and input or machines that are past a limit.

#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

using Limits = FakeTorchCase;

TEST_F(Limits, PruneKeepsEveryVerdictAndEachCellsNewestResult) {
  write_python_case("[variants.fixed]", "print('the log')\ntorchrepro.record('loss', 7)\n1 / 0");
  for (int night = 0; night < 3; ++night) ASSERT_EQ(run().status, 1);
  const auto shown = [this](const char* cell) { return torchrepro({"show", "--cell", cell}).out; };
  EXPECT_THAT(torchrepro({"prune"}).out, HasSubstr("pruned 0 runs"));
  EXPECT_THAT(shown("1"), HasSubstr("the log"));

  EXPECT_THAT(torchrepro({"prune", "--days", "0"}).out, HasSubstr("pruned 3 runs"));
  EXPECT_THAT(shown("1"),
              AllOf(HasSubstr("regressed"), HasSubstr("division by zero"), HasSubstr("loss = 7"),
                    HasSubstr("were dropped"), Not(HasSubstr("the log\n"))));
  EXPECT_THAT(shown("3"), AllOf(HasSubstr("the log\n"), HasSubstr("case.py:5")));
  EXPECT_THAT(torchrepro({"prune", "--days", "0"}).out, HasSubstr("pruned 0 runs"));
  EXPECT_EQ(run().status, 1);
}

TEST_F(Limits, AHugeRecordIsRefusedWithoutBeingRead) {
  write_python_case("[variants.most]\n[variants.list]\n[variants.tensor]", R"py(
class Tensor:
    shape = (1000, 1000)
    def tolist(self): os._exit(9)
torchrepro.record("x", {"most": [0.5] * 100_000, "list": [[0.5] * 1000] * 101, "tensor": {"w": Tensor()}}[VARIANT])
)py");
  const Outputs outputs = run();
  EXPECT_EQ(outputs.cell("most")["records"][0]["value"].size(), 100'000U);
  for (const char* variant : {"list", "tensor"})
    EXPECT_THAT(outputs.cell(variant)["reason"], HasSubstr("more than 100,000 values"));
}

TEST_F(Limits, ALimitOnFileSizesIsAnErrorOfTheMachine) {
  write_python_case("[variants.prints]\n[variants.writes]\n[variants.dies]\n[variants.fixed]", R"py(
import signal
if VARIANT == "dies": signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
if VARIANT != "fixed": (sys.stdout if VARIANT == "prints" else open("big", "w")).write("x" * 900_000)
)py");
  const Captured limited = capture(wrapped_in({"bash", "-c", R"(ulimit -f 300; exec "$0" "$@")"},
                                              command({"run", "demo", "--torch", "./venv"})));
  EXPECT_EQ(limited.status.code, 3);
  EXPECT_THAT(limited.output, AllOf(HasSubstr("1 passed, 3 error"), HasSubstr("File too large")));
}

TEST_F(Limits, AResultsFolderThatCannotBeMadeIsNamed) {
  write_python_case("[variants.fixed]", "");
  write_file(home() / "file", "kept");
  set_variable("TORCHREPRO_RESULTS", home() / "file/results");
  const Outputs outputs = torchrepro({"run", "demo", "--torch", "./venv"});
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.err, AllOf(HasSubstr("file/results"), HasSubstr("TORCHREPRO_RESULTS")));
  EXPECT_EQ(read_file(home() / "file"), "kept");
}

TEST_F(Limits, ARequirementMayNameItsEggButMustBeText) {
  const fs::path wheel = publish_wheel("helper", "1.0", "ANSWER = 42");
  write_file(home() / "script.py", "import helper");
  const Strings words = {"run",    "script.py",           "--torch",
                         "./venv", "--with-requirements", "needs.txt"};
  write_file(home() / "needs.txt", "file://" + wheel.string() + "#egg=helper  # caf\xE9\n");
  const Outputs installed = torchrepro(words);
  EXPECT_EQ(installed.status, 0) << installed;
  for (const std::string& undecodable : {std::string("h\0e\0l\0p\0", 8), std::string("caf\xE9")}) {
    write_file(home() / "needs.txt", undecodable);
    EXPECT_THAT(torchrepro(words).err, HasSubstr("needs.txt cannot be decoded"));
  }
}

}  // namespace
}  // namespace torchrepro
