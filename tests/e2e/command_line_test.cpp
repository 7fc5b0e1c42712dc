#include "config.hpp"
#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

using CommandLine = Sandbox;

TEST_F(CommandLine, AWrongCallExitsTwoBeforeAnythingIsInstalled) {
  set_variable("TORCHREPRO_CACHE", home() / "cache");
  write_case("[variants.fixed]\nfials = []", "");
  make_folders(home() / "empty");
  write_file(home() / "misnamed/a/Case.toml", "");
  const std::vector<std::pair<Strings, std::string>> calls = {
      {{}, "run"},
      {{"rnu"}, "did you mean \"run\""},
      {{"run", "misnamed"}, "name it case.toml"},
      {{"run", "--nope"}, "--nope"},
      {{"run", "demo"}, "demo/case.toml:2: unknown key"},
      {{"run", "empty"}, "holds no case.toml"},
      {{"run", "--torch", "newest"}, "not a torch version"},
      {{"run", "--ranks", "1,0"}, "\"0\" is not a number from 1"},
      {{"run", "--variant", "fix"}, "did you mean \"fixed\""},
      {{"run", "--gpus", "two"}, "--gpus: \"two\" is not a number"},
      {{"run", "--require-gpus"}, "needs --gpus"},
      {{"run", "--gpus", "1", "--env", "CUDA_VISIBLE_DEVICES=1"}, "export it"},
      {{"run", "--shard", "0/4"}, "counts from 1"},
      {{"run", "--shard", "5/4"}, "is no shard"},
      {{"run", "--executor", "pbs"}, "--executor"},
      {{"run", "--partition", "gpu"}, "need --executor slurm"},
      {{"run", "--executor", "slurm", "--reuse"}, "reattaches"},
      {{"run", "--executor", "slurm", "--sbatch", "mem=1G"}, "one of sbatch's options"},
      {{"run", "--executor", "slurm", "--cuda", "550.54"}, "is no CUDA version"},
      {{"merge"}, "files is required"},
      {{"merge", "absent.json"}, "absent.json"},
      {{"doctor", "--gpus", "0"}, "--gpus"},
      {{"run", "--timeout", "0"}, "--timeout"},
      {{"run", "--jobs", "0"}, "--jobs"},
      {{"run", "--env", "RANK=3"}, "set by the harness"},
      {{"run", "--env", "NOT_SET_ANYWHERE"}, "is not set"},
      {{"run", "--json", "empty"}, "Is a directory"},
      {{"run", "absent.py"}, "there is no file"},
      {{"run", "strict_zip", "--", "true"}, "not both"},
      {{"run", "--"}, "no command follows"},
      {{"run", "--match", "x"}, "need --git-bisect"},
      {{"run", "--with-requirements", "absent.txt"}, "absent.txt"},
      {{"bisect", "--good", "2.6", "--bad", "2.7"}, "name a script"},
      {{"bisect", "strict_zip", "--good", "2.6"}, "--bad"},
      {{"bisect", "strict_zip", "--good", "2.6..2.8", "--bad", "2.9"}, "takes one version"},
      {{"bisect", "strict_zip", "--good", "2.6", "--bad", "2.9", "--match", "("},
       "--match: not a regular"},
      {{"bisect", "strict_zip", "--good", "2.6", "--bad", "2.9", "--rtol", "nan"}, "--rtol"},
      {{"show", "strict_zip"}, "no such cell"},
      {{"env", "remove", "2.8"}, "not installed"}};
  for (const auto& [arguments, complaint] : calls) {
    const Outputs outputs = torchrepro(arguments);
    EXPECT_EQ(outputs.status, 2) << shell_words(arguments);
    EXPECT_THAT(outputs.err, HasSubstr(complaint));
  }
  EXPECT_FALSE(fs::exists(home() / "cache"));
}

TEST_F(CommandLine, WhenEveryCellIsSkippedItExits77AndSaysWhy) {
  const Outputs run =
      torchrepro({"run", "--torch", kTorch, "partition_kwargs", "--ranks", "2", "--json", "-"});
  EXPECT_EQ(run.status, 77);
  const nlohmann::json document = nlohmann::json::parse(run.out);
  EXPECT_EQ(document["schema"], 1);
  EXPECT_EQ(document["cells"][0]["verdict"], "skipped");
  EXPECT_EQ(document["cells"][0]["reason"], "it lists only ranks = [1]");
}

TEST_F(CommandLine, AClosedPipeCostsNoResults) {
  write_case("[variants.fixed]", "");
  Command piped = command({"run", "demo", "--torch", kTorch, "--json", "out.json"});
  piped.arguments.insert(piped.arguments.begin(),
                         {"bash", "-o", "pipefail", "-c", R"("$0" "$@" 2>&1 | true)"});
  EXPECT_TRUE(capture(piped).status.ok());
  EXPECT_THAT(read_tail(home() / "out.json", 10'000), HasSubstr(R"("verdict": "passed")"));
}

TEST_F(CommandLine, OnlyATerminalGetsColourAndALiveLine) {
  write_case("[variants.fixed]", "");
  const Strings arguments = {"run", "demo", "--torch", kTorch};
  const Outputs logged = torchrepro(arguments);
  EXPECT_THAT(logged.err, HasSubstr("[1/1] passed: demo fixed"));
  EXPECT_THAT(logged.err + logged.out, Not(HasSubstr("\x1b")));

  const auto on_terminal = [&, python = torch_prefix() / "bin/python"] {
    Command wrapped = command(arguments);
    wrapped.arguments.insert(wrapped.arguments.begin(),
                             {python, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"});
    return capture(wrapped).output;
  };
  set_variable("TERM", "xterm");
  EXPECT_THAT(on_terminal(), AllOf(HasSubstr("\x1b[32mpass"), HasSubstr("\r\x1b[K0:0")));
  set_variable("NO_COLOR", "1");
  EXPECT_THAT(on_terminal(), AllOf(HasSubstr("1 passed"), Not(HasSubstr("\x1b[0m"))));
}

TEST_F(CommandLine, ShowListsTheCellsUntilOneIsChosen) {
  write_case("[variants]\na = {}\nb = {}",
             "import sys; print('first', 'line of ' + sys.argv[1], sep='\\n')");
  ASSERT_EQ(run_demo().status, 0);
  EXPECT_THAT(torchrepro({"show", "demo"}).out,
              AllOf(HasSubstr("demo a"), HasSubstr("demo b"), HasSubstr("Choose one")));
  EXPECT_THAT(torchrepro({"show", "./demo/", "--variant", "b", "--torch", "2.14", "--ranks", "1",
                          "--lines", "1"})
                  .out,
              HasSubstr("(only its end)\n  line of b\n"));
  EXPECT_EQ(torchrepro({"show", "demo", "--torch", "2.1"}).status, 2);
  make_folders(home() / "other/demo");
  EXPECT_EQ(torchrepro({"show", "other/demo"}).status, 2);
}

// Real ctest on the real list of case tests, for a torch that skips every Python case.
TEST_F(CommandLine, CtestSelectsCasesAndAWhollySkippedOneFailsTheGate) {
  const fs::path root = config::kRoot;
  const TempFolder libtorch;
  write_file(libtorch.path() / "build-version", "2.14.1+cpu\n");
  write_file(libtorch.path() / "lib/libtorch_cpu.so", "");
  write_file(home() / "CTestTestfile.cmake", "set(torchrepro [[" TORCHREPRO_PROGRAM
                                             "]])\nset(results results)\nset(test_root "
                                             "[[" +
                                                 home().string() + "]])\nset(torch_list [[" +
                                                 libtorch.path().string() + "]])\ninclude([[" +
                                                 (root / "ci/case_tests.cmake").string() + "]])\n");
  set_variable("TORCHREPRO_CACHE", home() / "cache");
  Command ctest = command({"-L", "strict_zip", "-R", "ranks-[24]", "--output-junit", "ctest.xml"});
  ctest.arguments[0] = TORCHREPRO_CTEST;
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
