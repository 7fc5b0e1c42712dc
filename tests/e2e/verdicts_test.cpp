// Each red verdict, from a catalogue case that is tampered with and run on real torch.

#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

using Verdicts = Sandbox;

TEST_F(Verdicts, AWrongMessageIsADifferentFailure) {
  copy_case("partition_kwargs");
  edit("case.toml", "static_lifetime_input_indices", "some_other_keyword");
  const Outputs run = run_demo({"--variant", "broken", "--junit", "reports/out.xml"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(run.ending("broken"), "failed different-failure");
  EXPECT_EQ(run.cell("broken")["failure"]["type"], "BackendCompilerFailed");
  EXPECT_EQ(run.cell("broken")["failure"]["chain"][1]["type"], "TypeError");
  EXPECT_THAT(read_file(home() / "reports/out.xml"),
              HasSubstr(R"(<failure type="different-failure")"));
}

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

TEST_F(Verdicts, AFixedRunDoesNotHideTheBrokenOneThatFollows) {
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
  // First the control: passed on, the caller's caches do hide it, and from here on they are warm.
  EXPECT_EQ(
      broken_after_fixed({"--env", "TORCHINDUCTOR_FX_GRAPH_CACHE", "--env",
                          "TORCHINDUCTOR_AUTOGRAD_CACHE", "--env", "TORCHINDUCTOR_CACHE_DIR"}),
      "passed not-reproduced");
  EXPECT_EQ(broken_after_fixed({}), "failed reproduced");
}

}  // namespace
}  // namespace torchrepro
