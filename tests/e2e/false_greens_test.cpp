// Tests targets that exit with status 0, or raise the documented error, and have not earned a
// green.

#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

class FalseGreens : public FakeTorchCase {
 protected:
  Outputs run_script(const std::string& source, Strings options = {}) {
    write_file(home() / "script.py", source);
    options.insert(options.begin(), {"run", "script.py", "--torch", "./venv"});
    return call_with_json(options);
  }
};

using RealFalseGreens = Sandbox;

TEST_F(FalseGreens, UnittestAndDoctestFailTheTargetEvenIfTheirStatusIsDropped) {
  const std::string tests = R"py(
import unittest
class Inner(unittest.TestCase):
    def test_sum(self): self.assertEqual(1 + 1, 3)
    def test_each(self):
        with self.subTest(n=1): raise KeyError
class Outer(unittest.TestCase):
    @classmethod
    def setUpClass(cls): Inner("test_sum").run(unittest.TestResult())
    def test_nested(self): self.assertFalse(Inner("test_sum").run().wasSuccessful())
)py";
  const nlohmann::json cell = run_script(tests + "unittest.main(exit=False)").cell("");
  ASSERT_EQ(cell["verdict"], "regressed");
  EXPECT_EQ(cell["failure"]["test"], "__main__.Inner.test_each");
  EXPECT_THAT(cell["tests"].dump(), HasSubstr(R"j("subtest":"(n=1)")j"));
  EXPECT_EQ(cell["failure"]["other_tests"].dump(), R"(["__main__.Inner.test_sum"])");
  EXPECT_EQ(run_script(tests + "unittest.main(defaultTest='Outer', exit=False)").status, 0);
  EXPECT_EQ(run_script(tests + R"py(
class Quiet(unittest.TextTestResult):
    def addSuccess(self, test): pass
    def stopTestRun(self): pass
unittest.main(defaultTest="Outer", testRunner=unittest.TextTestRunner(resultclass=Quiet))
)py")
                .status,
            0);
  EXPECT_THAT(run_script("'>>> 1 + 1\\n3'\nimport doctest\ndoctest.testmod()").out,
              HasSubstr("the doctest __main__ failed at: 1 + 1"));
}

TEST_F(FalseGreens, AFileThatOnlyDefinesTestsHasTriedNothing) {
  for (const char* idle : {"import random\nrandom.seed(0)\ndef test_sum(): assert False",
                           "class Net: pass\nNET = Net()\nclass TestNet:\n def test_it(self): pass",
                           "import unittest\nunittest.main(exit=False)"}) {
    const nlohmann::json cell = run_script(idle).cell("");
    EXPECT_EQ(cell["verdict"], "error") << idle;
    EXPECT_THAT(cell["reason"].dump(), HasSubstr("nothing ran"));
  }
  for (const char* working : {"test_sum()", "result = test_sum()", "def main(): pass\nmain()",
                              "for each in [test_sum]: each()",
                              "import timeit\nseconds = timeit.timeit(test_sum, number=1)",
                              "globals()['test_' + 'sum']()"}) {
    EXPECT_EQ(run_script(std::string("def test_sum(): pass\n") + working).status, 0) << working;
  }
  EXPECT_THAT(run_script("def test_sum(): pass\nassert 1").out, HasSubstr("did not run it"));
}

TEST_F(FalseGreens, AssertionsAreOnUnlessTheTargetIsToldToDropThem) {
  set_variable("PYTHONOPTIMIZE", "1");
  const Outputs inherited = run_script("assert 1 + 1 == 3");
  EXPECT_EQ(inherited.ending(""), "failed regressed");
  EXPECT_FALSE(capture(command_of("sh", {"-c", inherited.cell("")["command"]})).status.ok());
  EXPECT_THAT(run_script("assert 1 + 1 == 3", {"--env", "PYTHONOPTIMIZE"}).out,
              HasSubstr("its assertions were off"));
}

TEST_F(FalseGreens, AnAssertionOrACheckInAThreadFailsTheTarget) {
  const std::string start = "\nimport threading, torchrepro\nthreading.Thread(target=work).start()";
  EXPECT_EQ(run_script("def work(): assert 1 + 1 == 3" + start).ending(""), "failed regressed");
  EXPECT_EQ(run_script("def work(): torchrepro.check('sum', False)" + start).ending(""),
            "wrong-result regressed");
  EXPECT_THAT(run_script("def work(): 1 / 0" + start).out,
              AllOf(HasSubstr("1 passed"), HasSubstr("ZeroDivisionError ended a thread")));
}

TEST_F(FalseGreens, AnEarlyExitIsACaveatAndUnderRequireChecksAnError) {
  const std::string source = "import os, torchrepro\ntorchrepro.check('first', True)\nos._exit(0)";
  write_python_case("[variants.fixed]", source);
  EXPECT_THAT(run().cell("fixed")["caveats"].dump(), HasSubstr("left before its end"));
  EXPECT_EQ(run({"--require-checks"}).ending("fixed"), "error");
  EXPECT_EQ(run_script(source, {"--require-checks"}).ending(""), "error");
  EXPECT_EQ(run_script(replace_all(source, "os._exit", "exit"), {"--require-checks"}).status, 0);
}

TEST_F(FalseGreens, OnlyAnExceptionThatEndsTheProgramOrIsWrappedIsReproduced) {
  std::string manifest;
  for (const char* variant :
       {"typo", "fallback", "asserts", "unrelated", "caused", "raised", "held", "quoted"}) {
    manifest += std::string("variants.") + variant +
                ".fails = [{ type = 'ZeroDivisionError', message = 'by zero' }]\n";
  }
  write_python_case(manifest, R"py(
def fail(error): raise error from None
try:
    1 / 0
except ZeroDivisionError as error:
    if VARIANT == "typo": pad_and_add()
    if VARIANT == "fallback": fail(KeyError("another"))
    assert VARIANT != "asserts"
    if VARIANT == "unrelated": raise NotImplementedError("the fallback needs a GPU")
    if VARIANT == "caused": raise KeyError from error
    if VARIANT == "raised": raise KeyError from None
    fail(KeyError(1, error) if VARIANT == "held" else KeyError(f"it said: {error}"))
)py");
  const Outputs outputs = run();
  for (const char* variant : {"typo", "fallback", "asserts", "unrelated"})
    EXPECT_EQ(outputs.ending(variant), "failed different-failure") << variant;
  for (const char* variant : {"caused", "raised", "held", "quoted"})
    EXPECT_EQ(outputs.ending(variant), "failed reproduced") << variant;
}

TEST_F(FalseGreens, ASlowLoopIsNoHang) {
  write_python_case(R"(fork = false
    variants.waits.fails = [{ waits_in = "step" }]
    variants.slow.fails = [{ waits_in = "step" }]
    variants.spins.fails = [{ waits_in = "step", spins = true }])",
                    R"py(
def step():
    if VARIANT == "waits": time.sleep(600)
    for _ in range(10**12): pass
step()
)py");
  const Outputs outputs = run({"--timeout", "3", "--jobs", "3"});
  EXPECT_EQ(outputs.ending("waits"), "timed-out reproduced");
  EXPECT_EQ(outputs.ending("spins"), "timed-out reproduced");
  EXPECT_EQ(outputs.ending("slow"), "timed-out different-failure");
  EXPECT_THAT(outputs.out, HasSubstr("rank 0 works in step"));
}

TEST_F(FalseGreens, ARefusedOrKilledRunLeavesNoEarlierOutput) {
  const auto with_outputs = [](Strings words) {
    words.insert(words.end(), {"--torch", "./venv", "--json", "out.json", "--junit=out.xml"});
    return words;
  };
  const auto outputs_left = [this] {
    return (fs::exists(home() / "out.json") ? 1 : 0) + (fs::exists(home() / "out.xml") ? 1 : 0);
  };
  write_file(home() / "passes.py", "");
  for (const Strings& refused : {Strings{"run", "absent.py"}, Strings{"run", "--no-such-option"}}) {
    ASSERT_EQ(torchrepro(with_outputs({"run", "passes.py"})).status, 0);
    EXPECT_EQ(torchrepro(with_outputs({"run", "--help"})).status, 0);
    ASSERT_EQ(outputs_left(), 2);
    EXPECT_EQ(torchrepro(with_outputs(refused)).status, 2);
    EXPECT_EQ(outputs_left(), 0);
  }
  ASSERT_EQ(torchrepro(with_outputs({"run", "passes.py"})).status, 0);
  write_file(home() / "hangs.py", "open('began', 'w')\nimport time\ntime.sleep(600)");
  Child killed(command(with_outputs({"run", "hangs.py"})), home() / "out", home() / "err");
  ASSERT_TRUE(wait_for_file("began"));
  killed.kill();
  EXPECT_EQ(outputs_left(), 0);

  write_file(home() / "out.json", R"({"settings": "of the user's own"})");
  EXPECT_EQ(torchrepro(with_outputs({"run", "absent.py"})).status, 2);
  EXPECT_EQ(outputs_left(), 1);
}

TEST_F(RealFalseGreens, ACheckOfEmptyTensorsComparedNothing) {
  write_case("[variants.empty]\n[variants.full]", R"py(
import torch, torchrepro
values = torch.ones(4)
chosen = values > (9 if torchrepro.variant("empty", "full") == "empty" else 0)
torchrepro.check_close("large values", values[chosen], values[chosen])
)py");
  const Outputs outputs = run_demo({"--require-checks"});
  EXPECT_EQ(outputs.ending("full"), "passed passed");
  EXPECT_EQ(outputs.ending("empty"), "error");
  EXPECT_THAT(outputs.cell("empty")["reason"], HasSubstr("nothing was compared"));
}

TEST_F(RealFalseGreens, TheSameHoldInCpp) {
  write_case("[variants.empty]\n[variants.leaves]\n[variants.exits]\n[variants.drops]", R"cpp(
#include <ATen/ops/ones.h>
#include <gtest/gtest.h>
#include "torchrepro/case.hpp"
               std::string variant;
               TEST(Demo, Sum) {
                 const at::Tensor values = at::ones({variant == "empty" ? 0 : 2});
                 torchrepro::check_close("values", values, values);
                 if (variant == "exits") std::exit(0);
                 EXPECT_NE(variant, "drops");
               }
               int main(int argc, char** argv) {
                 variant = argv[1];
                 testing::InitGoogleTest(&argc, argv);
                 (void)!RUN_ALL_TESTS();
                 if (variant == "leaves") std::_Exit(0);
               }
             )cpp",
             "case.cpp");
  const Outputs outputs = run_demo({"--require-checks"});
  EXPECT_THAT(outputs.cell("empty")["reason"], HasSubstr("nothing was compared"));
  EXPECT_THAT(outputs.cell("leaves")["reason"], HasSubstr("left before its end"));
  EXPECT_THAT(outputs.cell("exits")["reason"], HasSubstr("in the middle of its tests"));
  EXPECT_EQ(outputs.ending("drops"), "failed regressed");
}

}  // namespace
}  // namespace torchrepro
