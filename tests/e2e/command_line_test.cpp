// Tests pipes, terminals, CTest, and the wrong calls that no snapshot has.

#include "config.hpp"
#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

using CommandLine = FakeTorchCase;

TEST_F(CommandLine, AWrongCallExitsTwoBeforeAnythingIsInstalled) {
  set_variable("TORCHREPRO_CACHE", home() / "cache");
  write_case("[variants.fixed]\nfials = []", "");
  make_folders(home() / "empty");
  write_file(home() / "misnamed/a/Case.toml", "");
  const std::vector<std::pair<Strings, std::string>> calls = {
      {{"run", "misnamed"}, "name it case.toml"},
      {{"run", "demo"}, "demo/case.toml:2: unknown key"},
      {{"run", "empty"}, "holds no case.toml"},
      {{"run", "--ranks", "1,0"}, "\"0\" is not a number from 1"},
      {{"run", "--gpus", "two"}, "--gpus: \"two\" is not a number"},
      {{"run", "--require-gpus"}, "needs --gpus"},
      {{"run", "--gpus", "1", "--env", "CUDA_VISIBLE_DEVICES=1"}, "export it"},
      {{"run", "--shard", "0/4"}, "counts from 1"},
      {{"run", "--executor", "slurm", "--sbatch", "mem=1G"}, "one of sbatch's options"},
      {{"run", "--executor", "slurm", "--cuda", "550.54"}, "is not a CUDA version"},
      {{"merge", "absent.json"}, "absent.json"},
      {{"doctor", "--gpus", "0"}, "--gpus"},
      {{"run", "--jobs", "0"}, "--jobs"},
      {{"run", "--env", "RANK=3"}, "set by the harness"},
      {{"run", "--env", "NOT_SET_ANYWHERE"}, "is not set"},
      {{"run", "--json", "empty"}, "Is a directory"},
      {{"run", "--with-requirements", "absent.txt"}, "absent.txt"},
      {{"bisect", "strict_zip", "--good", "2.6..2.8", "--bad", "2.9"}, "takes one version"},
      {{"bisect", "strict_zip", "--good", "2.6", "--bad", "2.9", "--rtol", "nan"}, "--rtol"},
      {{"env", "remove", "2.8"}, "not installed"}};
  for (const auto& [arguments, complaint] : calls) {
    const Outputs outputs = torchrepro(arguments);
    EXPECT_EQ(outputs.status, 2) << shell_words(arguments);
    EXPECT_THAT(outputs.err, HasSubstr(complaint));
  }
  EXPECT_FALSE(fs::exists(home() / "cache"));
}

TEST_F(CommandLine, ResultsAreWrittenEvenIfTheOutputPipeIsClosed) {
  write_case("[variants.fixed]", "");
  const Command piped =
      wrapped_in({"bash", "-o", "pipefail", "-c", R"("$0" "$@" 2>&1 | true)"},
                 command({"run", "demo", "--torch", "./venv", "--json", "out.json"}));
  EXPECT_TRUE(capture(piped).status.ok());
  EXPECT_THAT(read_tail(home() / "out.json", 10'000), HasSubstr(R"("verdict": "passed")"));
}

TEST_F(CommandLine, OnlyATerminalGetsColourAndALiveLine) {
  write_case("[variants.fixed]", "");
  const auto on_terminal = [this] {
    const Strings terminal = {python(), "-c", "import pty, sys; pty.spawn(sys.argv[1:])"};
    return capture(wrapped_in(terminal, command({"run", "demo", "--torch", "./venv"}))).output;
  };
  set_variable("TERM", "xterm");
  const Outputs logged = run();
  EXPECT_THAT(logged.err + logged.out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(on_terminal(), AllOf(HasSubstr("\x1b[32mpass"), HasSubstr("\r\x1b[K0:0")));
  set_variable("NO_COLOR", "1");
  EXPECT_THAT(on_terminal(), AllOf(HasSubstr("1 passed"), Not(HasSubstr("\x1b[0m"))));
}

TEST_F(CommandLine, ShowFindsACaseByItsFolderAndPrintsTheEndOfItsLog) {
  write_case("[variants]\na = {}\nb = {}",
             "import sys; print('first', 'line of ' + sys.argv[1], sep='\\n')");
  ASSERT_EQ(run().status, 0);
  EXPECT_THAT(torchrepro({"show", "./demo/", "--variant", "b", "--torch", "2.9", "--ranks", "1",
                          "--lines", "1"})
                  .out,
              HasSubstr("(only the end is shown)\n  line of b\n"));
  EXPECT_EQ(torchrepro({"show", "demo", "--torch", "2.1"}).status, 2);
  make_folders(home() / "other/demo");
  EXPECT_EQ(torchrepro({"show", "other/demo"}).status, 2);
}

// The real ctest runs the project's case tests on a bare LibTorch, which skips every Python case.
TEST_F(CommandLine, CtestSelectsCasesAndAWhollySkippedOneFailsTheGate) {
  const fs::path root = config::kRoot;
  const TempFolder libtorch;
  write_file(libtorch.path() / "build-version", "2.14.1+cpu\n");
  write_file(libtorch.path() / "lib/libtorch_cpu.so", "");
  write_case_tests(TORCHREPRO_PROGRAM, libtorch.path());
  Command ctest = command_of(
      TORCHREPRO_CTEST, {"-L", "strict_zip", "-R", "ranks-[24]", "--output-junit", "ctest.xml"});
  const Captured tests = capture(ctest);
  EXPECT_TRUE(tests.status.ok()) << tests.describe_failure();
  EXPECT_THAT(tests.output, AllOf(HasSubstr("out of 2"), HasSubstr("ranks-4 (Skipped)")));

  const Captured gate =
      capture({.arguments = {root / "ci/require-cases-ran", home() / "ctest.xml"}});
  EXPECT_EQ(gate.status.code, 1);
  EXPECT_THAT(gate.errors, HasSubstr("no test of strict_zip ran"));

  // The benchmarks are there only when asked for, and one that measured nothing has not passed.
  ctest.arguments = {TORCHREPRO_CTEST, "-N"};
  EXPECT_THAT(capture(ctest).output, AllOf(Not(HasSubstr("bench")), Not(HasSubstr("diffusion"))));
  ctest.arguments = {TORCHREPRO_CTEST, "-C", "bench", "-L", "bench", "-R", "diffusion"};
  EXPECT_THAT(capture(ctest).output, AllOf(HasSubstr("out of 1"), HasSubstr("(Skipped)")));
}

}  // namespace
}  // namespace torchrepro
