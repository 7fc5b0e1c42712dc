// Tests that the catalogue's cases turn red on real torch when they are tampered with.

#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

using Verdicts = Sandbox;
using SlowVerdicts = Sandbox;

TEST_F(Verdicts, ABrokenVariantThatPassesIsNotReproduced) {
  copy_case("strict_zip");
  edit("case.py", "    return slots\n", "    return slots[:1]\n");
  const Outputs run = run_demo({"--variant", "broken", "--ranks", "1"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(run.ending("broken"), "passed not-reproduced");
  EXPECT_TRUE(run.cell("broken")["failure"].is_null());
}

TEST_F(Verdicts, ASabotagedFixHasRegressedEvenIfNothingRaises) {
  copy_case("strict_zip");
  edit("case.py", "return slots[:pipeline_inputs]",
       "return (None if slots[0] is None else slots[0] * 1.001,)");
  const Outputs run = run_demo({"--variant", "fixed", "--ranks", "2"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(run.ending("fixed"), "wrong-result regressed");
  EXPECT_EQ(run.cell("fixed")["failure"]["check"], "weight gradient");
  EXPECT_EQ(run.cell("fixed")["failure"]["rank"], 0);
}

TEST_F(Verdicts, TheRecompileCaseNoticesBackwardOnTheCallingThread) {
  copy_case("backward_thread_recompile");
  edit("training.py", "autograd_thread.backward(loss)", "loss.backward()");
  const Outputs run = run_demo({"--variant", "fixed"});
  EXPECT_EQ(run.ending("fixed"), "wrong-result regressed");
  EXPECT_EQ(run.cell("fixed")["failure"]["check"], "recomputed on autograd's thread");
}

TEST_F(Verdicts, ThePartitionCaseNoticesASavedAlias) {
  copy_case("partition_kwargs");
  edit("training.py", "CheckpointPolicy.MUST_RECOMPUTE", "CheckpointPolicy.MUST_SAVE");
  const Outputs run = run_demo({"--variant", "fixed"});
  EXPECT_EQ(run.ending("fixed"), "wrong-result regressed");
  EXPECT_EQ(run.cell("fixed")["failure"]["check"], "no parameter alias is saved");
}

TEST_F(SlowVerdicts, AFixedRunDoesNotHideTheBrokenOneThatFollows) {
  copy_case("submesh_lowering");
  set_variable("TORCHINDUCTOR_FX_GRAPH_CACHE", "1");
  set_variable("TORCHINDUCTOR_AUTOGRAD_CACHE", "1");
  const TempFolder cache;
  set_variable("TORCHINDUCTOR_CACHE_DIR", cache.path());
  const auto broken_after_fixed = [this](Strings options) {
    options.insert(options.end(), {"--ranks", "1", "--variant", "fixed"});
    EXPECT_EQ(run_demo(options).ending("fixed"), "passed passed");
    options.back() = "broken";
    return run_demo(options).ending("broken");
  };
  // This is the control: if the caller's caches are passed on, they hide the failure. It also fills
  // those caches for the second check.
  EXPECT_EQ(
      broken_after_fixed({"--env", "TORCHINDUCTOR_FX_GRAPH_CACHE", "--env",
                          "TORCHINDUCTOR_AUTOGRAD_CACHE", "--env", "TORCHINDUCTOR_CACHE_DIR"}),
      "passed not-reproduced");
  EXPECT_EQ(broken_after_fixed({}), "failed reproduced");
}

}  // namespace
}  // namespace torchrepro
