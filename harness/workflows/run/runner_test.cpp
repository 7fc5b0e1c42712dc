#include "run/runner.hpp"

#include <atomic>
#include <functional>
#include <numeric>

#include "catalog/catalog.hpp"
#include "fakes/fake_executor.hpp"
#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

class EventLog : public Reporter {
 public:
  void note(const std::string& line) override { notes += line + "\n"; }
  void cell_finished(size_t cell_index, const Result& /*result*/) override {
    cell_indexes.push_back(cell_index);
    ++finished;
  }

  std::string notes;
  CellIndexes cell_indexes;
  std::atomic<int> finished = 0;
};

class RunnerTest : public testing::Test {
 protected:
  RunnerTest() {
    write_file(target.source, "");
    // A file that changed in the same tick of the clock as the run began counts as changed by it.
    fs::last_write_time(target.source, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }

  std::vector<Result> run_all(const std::vector<ResolvedTorch>& columns = {{.label = "2.14.1"}}) {
    const Grid grid({target}, columns, {Selection()});
    CellIndexes cell_indexes(grid.cells.size());
    std::iota(cell_indexes.begin(), cell_indexes.end(), 0);
    return Runner(executor, environments, store, events, settings).run(grid, cell_indexes, events);
  }

  Result run() { return run_all().at(0); }

  void always(const Execution& execution) {
    executor.behaviour = [execution](const Cell&, const Attempt&) { return execution; };
  }

  // Makes forked runs end as `forked`, and runs in new processes as `started`.
  void forked_and_new(const Execution& forked, const Execution& started) {
    executor.behaviour = [=](const Cell&, const Attempt& attempt) {
      return attempt.warm != nullptr ? forked : started;
    };
  }

  // Also checks that a result is marked as cached only if the executor ran nothing.
  bool is_reused() {
    settings.reuse = true;
    executor.take_calls();
    const bool cached = run().provenance.cached;
    EXPECT_EQ(executor.take_calls().empty(), cached);
    return cached;
  }

  TempFolder folder;
  Case target{.name = "demo",
              .folder = folder.path() / "demo",
              .source = folder.path() / "demo/case.py",
              .variants = {{.name = "fixed"}}};
  FakeExecutor executor;
  FakeEnvironments environments;
  Store store{folder.path() / "results"};
  EventLog events;
  RunSettings settings;
};

TEST_F(RunnerTest, VariantsShareOneWarmInterpreterAndAGreenCellRunsOnce) {
  target.variants.push_back({.name = "other"});
  const std::vector<Result> results = run_all();
  EXPECT_EQ(executor.take_calls(), "warm up, fork fixed, fork other");
  EXPECT_THAT(events.cell_indexes, ElementsAre(0, 1));
  EXPECT_TRUE(results[1].provenance.forked);
  EXPECT_EQ(store.find(results[1].id).value().result.key.variant, "other");
}

TEST_F(RunnerTest, ARedForkIsConfirmedInANewProcess) {
  always(FakeExecutor::raising("ValueError"));
  const Result result = run();
  EXPECT_EQ(executor.take_calls(), "warm up, fork fixed, start fixed");
  EXPECT_EQ(result.judgement.verdict, Verdict::kRegressed);
  EXPECT_TRUE(result.provenance.confirmed);
}

TEST_F(RunnerTest, ARedForkThatANewProcessContradictsIsFlaky) {
  forked_and_new(FakeExecutor::raising("ValueError"), FakeExecutor::passing());
  const Result result = run();
  EXPECT_EQ(result.judgement.verdict, Verdict::kFlaky);
  EXPECT_THAT(result.judgement.reason, HasSubstr("disagree"));
}

TEST_F(RunnerTest, ACellStartsAsANewProcessWhereItCannotBeForked) {
  Execution refused = FakeExecutor::passing();
  refused.observation.ranks.front().channel.unforkable = "it sets MODE";
  for (const Execution& forked : {refused, Execution{.was_lost = true}}) {
    forked_and_new(forked, FakeExecutor::passing());
    const Result result = run();
    EXPECT_EQ(executor.take_calls(), "warm up, fork fixed, start fixed");
    EXPECT_EQ(result.judgement.verdict, Verdict::kPassed);
    EXPECT_FALSE(result.provenance.forked);
  }
  EXPECT_THAT(events.notes, testing::AllOf(HasSubstr("it sets MODE"), HasSubstr("was lost")));
}

TEST_F(RunnerTest, AFailedWarmUpIsAnErrorOnlyIfThePreloadFailed) {
  executor.before_warm_up = [] { throw Error("its imports start a thread"); };
  EXPECT_EQ(run().judgement.verdict, Verdict::kPassed);
  EXPECT_EQ(executor.take_calls(), "warm up, start fixed");
  executor.before_warm_up = [] { throw PreloadFailure("no module absent"); };
  EXPECT_THAT(run().judgement.reason, HasSubstr("case.toml: no module absent"));
}

TEST_F(RunnerTest, NothingIsForkedUnderFreshOrForAPlainTarget) {
  settings.fresh = true;
  run();
  settings.fresh = false;
  target.traits = kPlainTarget;
  run();
  EXPECT_EQ(executor.take_calls(), "start fixed, start fixed");
}

TEST_F(RunnerTest, VariantsWithTheSameFlagsShareOneBuild) {
  target.language = Language::kCpp;
  target.variants = {{.name = "a"}, {.name = "b"}, {.name = "c", .compile_flags = {"-DC"}}};
  run_all();
  EXPECT_EQ(executor.take_calls(), "build, build, start a, start b, start c");
}

TEST_F(RunnerTest, RepeatsAreNewProcessesAndFindAFlakyCell) {
  settings.repeat = 4;
  executor.behaviour = [](const Cell&, const Attempt& attempt) {
    return attempt.name == "run3" ? FakeExecutor::raising("ValueError") : FakeExecutor::passing();
  };
  const Result result = run();
  EXPECT_EQ(executor.take_calls(), "start fixed, start fixed, start fixed, start fixed");
  EXPECT_EQ(result.judgement.verdict, Verdict::kFlaky);
  EXPECT_THAT(result.judgement.reason, HasSubstr("1 of 4 runs (25%)"));
}

TEST_F(RunnerTest, TheFirstVersionGetsItsVerdictsWhileTheNextIsInstalled) {
  environments.install = [this](const ResolvedTorch& choice) {
    if (choice.label != "2.14.1") return;
    for (int tries = 0; tries < 60'000 && events.finished == 0; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_EQ(events.finished, 1);
  };
  EXPECT_EQ(run_all({{.label = "2.7.1"}, {.label = "2.14.1"}}).at(1).key.torch, "2.14.1");
}

TEST_F(RunnerTest, AFailedInstallAffectsOnlyItsOwnColumn) {
  const std::vector<Result> results =
      run_all({{.label = "2.7.1", .error = "no build"}, {.label = "2.14.1"}});
  EXPECT_EQ(results[0].judgement.reason, "no build");
  EXPECT_EQ(results[1].judgement.verdict, Verdict::kPassed);
}

TEST_F(RunnerTest, AGreenResultIsReusedOnlyOnRequestAndWithUnchangedInputs) {
  const int64_t id = run().id;
  EXPECT_TRUE(is_reused());
  EXPECT_EQ(run().id, id);
  settings.reuse = false;
  EXPECT_FALSE(run().provenance.cached);

  const std::vector<std::function<void()>> changes = {
      [this] { environments.stamp = "second"; },
      [this] { target.manifest_fingerprint = "edited"; },
      [this] { settings.executor.timeout = 99; },
      [this] { settings.executor.passed_on["TORCH_LOGS"] = "x"; },
      [this] { settings.fresh = true; },
      [this] { settings.repeat = 2; }};
  for (const auto& change : changes) {
    change();
    EXPECT_FALSE(is_reused());
    EXPECT_TRUE(is_reused());
  }
}

TEST_F(RunnerTest, NeitherARedResultNorAPlainTargetIsReused) {
  run();
  always(FakeExecutor::raising("ValueError"));
  run();
  always(FakeExecutor::passing());
  EXPECT_FALSE(is_reused());
  EXPECT_TRUE(is_reused());
  target.name = "script.py";
  target.traits = kPlainTarget;
  EXPECT_FALSE(is_reused());
  EXPECT_FALSE(is_reused());
}

TEST_F(RunnerTest, NothingIsForkedIfTheManifestForbidsIt) {
  write_file(target.folder / "case.toml", "fork = false\n[variants.fixed]");
  target = find_cases({target.folder}, folder.path(), {}).at(0);
  EXPECT_FALSE(run().provenance.forked);
  EXPECT_EQ(executor.take_calls(), "start fixed");
}

TEST_F(RunnerTest, AChangeToAnyFileInTheCasesFolderRunsTheCellAgain) {
  run();
  for (const char* file : {"case.py", "case.toml", ".data"}) {
    append_to_file(target.folder / file, "\n");
    EXPECT_FALSE(is_reused()) << file;
    EXPECT_TRUE(is_reused()) << file;
  }
}

TEST_F(RunnerTest, AResultIsNotReusedIfAModuleWasWrittenWhileItRan) {
  const fs::path module = folder.path() / "helper.py";
  executor.behaviour = [&](const Cell&, const Attempt&) {
    // The clock that stamps files may lag by one tick of the kernel.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    write_file(module, "#");
    Execution execution = FakeExecutor::passing();
    execution.observation.ranks.front().channel.files = {module};
    return execution;
  };
  run();
  EXPECT_FALSE(is_reused());
}

TEST_F(RunnerTest, AResultIsNotReusedIfAFileOfTheCaseWasRemovedWhileItRan) {
  const fs::path data = target.folder / "data";
  write_file(data, "");
  executor.behaviour = [&](const Cell&, const Attempt&) {
    fs::remove(data);
    return FakeExecutor::passing();
  };
  EXPECT_THAT(run().provenance.inputs.fingerprint, IsEmpty());
  EXPECT_FALSE(is_reused());
}

}  // namespace
}  // namespace torchrepro
