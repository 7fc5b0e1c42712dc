// Tests that the repeats of a plain target are forked only where forks end as new processes do.

#include <set>

#include "e2e/fake_torch.hpp"

namespace torchrepro {
namespace {

class ForkedRepeats : public FakeTorch {
 protected:
  ForkedRepeats() {
    append_to_file(make_venv("venv", "2.9.1") / "__init__.py",
                   "import os\nimporter = os.getpid()\n");
  }

  // `source` may use `is_fork`, and `number`, which counts the runs from 1.
  Outputs repeat(const std::string& source, const Strings& more = {"--repeat", "10"}) {
    fs::remove(home() / "runs");
    write_file(home() / "repro.py", R"py(
import os, torch
is_fork = torch.importer != os.getpid()
with open("runs", "a") as runs:
    runs.write("f" if is_fork else "n")
    number = runs.tell()
)py" + source);
    Strings arguments = {"run", "repro.py", "--torch", "./venv"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return call_with_json(arguments);
  }

  // Returns a letter for each run: n for a new process, and f for a fork.
  [[nodiscard]] std::string runs() const { return read_file(home() / "runs"); }
};

TEST_F(ForkedRepeats, TheFirstRunAndEveryTwentiethAreNewProcesses) {
  const Outputs run = repeat("", {"--repeat", "25"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_EQ(runs(), "n" + std::string(19, 'f') + "nffff");
  EXPECT_EQ(run.cells[0]["runs"], 25);
  EXPECT_EQ(run.cells[0]["forked_runs"], 23);
  EXPECT_THAT(run.err, HasSubstr("20 runs try only 2 hash seeds"));

  EXPECT_EQ(repeat("", {"--repeat", "6", "--fresh"}).status, 0);
  EXPECT_EQ(runs(), "nnnnnn");
}

TEST_F(ForkedRepeats, TheTerminalSizeThatReadlineSetsDoesNotEndForking) {
  unset_variable("COLUMNS");
  write_file(home() / "repro.py", "import readline\nimport torch\n");
  const Outputs run = call_with_json({"run", "repro.py", "--torch", "./venv", "--repeat", "10"});
  EXPECT_EQ(run.cells[0]["forked_runs"], 9) << run;
}

TEST_F(ForkedRepeats, WhatHappensOnlyInForksDecidesNothing) {
  Outputs run = repeat("assert not is_fork");
  EXPECT_EQ(run.cells[0]["verdict"], "passed") << run;
  EXPECT_THAT(run.err, HasSubstr("two forks ended otherwise than the new process"));
  EXPECT_THAT(run.err, HasSubstr("the first got AssertionError"));

  run = repeat("assert is_fork");
  EXPECT_EQ(run.cells[0]["verdict"], "regressed") << run;
  EXPECT_EQ(run.cells[0]["failed_runs"], 10);
}

TEST_F(ForkedRepeats, AfterAForkFailsTheRunsAreNewProcessesUntilOneFailsToo) {
  const Outputs run = repeat("assert number not in (4, 7)");
  EXPECT_EQ(run.cells[0]["verdict"], "flaky") << run;
  EXPECT_EQ(run.cells[0]["failed_runs"], 2);
  EXPECT_EQ(runs(), "nfffnnnfff");
}

TEST_F(ForkedRepeats, CodeThatWalksASetGetsANewHashSeedEachTime) {
  write_file(home() / "names.py", "def first():\n    return next(iter({'a', 'b'}))\n");
  const Outputs run = repeat("import names\nnames.first()");
  EXPECT_EQ(runs(), "nfnnnnnnnn");
  EXPECT_THAT(run.err, HasSubstr("names.py:2 uses a set or a hash"));

  for (const char* source :
       {"a = {'x': 1, 'y': 2}.keys()\nlist(a & a)", "sorted([[], []], key=id)",
        "import ast\nloaded = {'names': ast.literal_eval('{\"a\", \"b\"}')}"}) {
    EXPECT_EQ(repeat(source).status, 0);
    EXPECT_EQ(runs(), "nfnnnnnnnn") << source;
  }

  EXPECT_EQ(repeat("import names\nassert 'a' in {'a', 'b'}").status, 0);
  EXPECT_EQ(runs(), "nfffffffff");
}

TEST_F(ForkedRepeats, ATargetThatPreparesTheImportOfTorchIsNotForked) {
  write_file(home() / "first.py", "import os\nos.environ['MODE'] = 'x'\nimport torch\n");
  const Outputs run = call_with_json({"run", "first.py", "--torch", "./venv", "--repeat", "6"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_FALSE(run.cells[0].contains("forked_runs"));
  EXPECT_THAT(run.err, HasSubstr("it sets MODE before it imports torch"));
}

TEST_F(ForkedRepeats, ABisectionForksItsLaterRunsAndConfirmsItsAnswerInANewProcess) {
  append_to_file(make_venv("later", "2.10.0") / "__init__.py",
                 "import os\nimporter = os.getpid()\n");
  write_file(home() / "flaky.py", R"py(
import os, torch
with open(torch.__version__, "a") as runs:
    runs.write("f" if torch.importer != os.getpid() else "n")
    assert torch.__version__ == "2.9.1" or runs.tell() % 7
)py");
  const Outputs found = call_with_json({"bisect", "flaky.py", "--torch", "./venv,./later", "--good",
                                        "./venv", "--bad", "./later", "--repeat", "30"});
  ASSERT_EQ(found.status, 0) << found;
  EXPECT_EQ(document["first_bad"], "2.10.0");
  EXPECT_THAT(read_file(home() / "2.9.1"), AllOf(testing::StartsWith("nnnn"), HasSubstr("fff")));
  const std::string bad = read_file(home() / "2.10.0");
  EXPECT_EQ(bad.at(6), 'f');
  EXPECT_EQ(bad.at(13), 'n');
}

using RealForkedRepeats = Sandbox;

TEST_F(RealForkedRepeats, EachForkDrawsItsOwnRandomNumbers) {
  write_file(home() / "draw.py", R"py(
import random, numpy, torch
torch.ones(512, 512).mm(torch.ones(512, 512))
with open("drawn", "a") as drawn:
    print(random.random(), numpy.random.rand(), torch.rand(1).double().item(), sep="\n", file=drawn)
)py");
  const Outputs run = call_with_json({"run", "draw.py", "--torch", kTorch, "--repeat", "6"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.cells[0]["forked_runs"], 5) << run;
  const Strings drawn = lines_of(read_file(home() / "drawn"));
  EXPECT_EQ(std::set(drawn.begin(), drawn.end()).size(), 18U);
}

}  // namespace
}  // namespace torchrepro
