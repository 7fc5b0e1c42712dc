// An executor and a source of environments that start no process, for testing the runner's logic.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "envs/environment_manager.hpp"
#include "execute/executor.hpp"

namespace torchrepro {

class FakeWarmInterpreter : public WarmInterpreter {
 public:
  [[nodiscard]] std::unique_ptr<Child> fork(const Command& /*command*/,
                                            const Streams& /*streams*/) const override {
    throw Error("the fake executor forks nothing");
  }
  void kill() const override {}
  [[nodiscard]] double seconds() const override { return 1; }
};

class FakeExecutor : public Executor {
 public:
  static Execution passing() {
    const RankReport rank = {.channel = {.started = true, .files = {"/a/module.py"}},
                             .process = {.exit = ExitStatus{}}};
    return {.observation = {.ranks = {rank}}};
  }

  static Execution raising(const std::string& type) {
    Execution execution = passing();
    RankReport& rank = execution.observation.ranks.front();
    rank.channel.reported_failure = true;
    rank.channel.chain = {{.type = type}};
    rank.process.exit = ExitStatus{.code = 1};
    return execution;
  }

  CppBuild build(const Cell& /*cell*/, Status& /*status*/, Optimised /*optimised*/) override {
    log("build");
    return {};
  }

  std::shared_ptr<const WarmInterpreter> warm_up(const Cell& /*cell*/,
                                                 const Variables& /*passed_on*/) override {
    log("warm up");
    before_warm_up();
    return std::make_shared<FakeWarmInterpreter>();
  }

  Execution execute(const Cell& cell, const Attempt& attempt,
                    const ExecutorSettings& /*settings*/) override {
    log((attempt.warm != nullptr ? "fork " : "start ") + cell.variant->name);
    return behaviour(cell, attempt);
  }

  // Returns what was asked of the executor since the last call, such as "warm up, fork fixed".
  std::string take_calls() { return join(std::exchange(calls_, {}), ", "); }

  std::function<void()> before_warm_up = [] {};
  std::function<Execution(const Cell&, const Attempt&)> behaviour =
      [](const Cell& /*cell*/, const Attempt& /*attempt*/) { return passing(); };

 private:
  void log(const std::string& call) {
    const std::scoped_lock lock(mutex_);
    calls_.push_back(call);
  }

  std::mutex mutex_;
  Strings calls_;
};

// It has every torch installed already, unless a test sets `install`.
class FakeEnvironments : public EnvironmentProvider {
 public:
  bool needs_install(const ResolvedTorch& /*choice*/) override { return install != nullptr; }

  PreparedEnvironment prepare(ResolvedTorch choice) override {
    if (install) install(choice);
    if (!choice.error.empty()) return {.label = choice.label, .error = choice.error};
    return {.label = choice.label,
            .environment = Environment{.facts = {.id = "fake-" + choice.label},
                                       .version = Version::parse(choice.label).value(),
                                       .interpreter = "python",
                                       .torch_folder = "/fake/torch",
                                       .stamp = stamp,
                                       .builds = "/fake/builds"}};
  }

  PreparedEnvironment prepare_with(const PreparedEnvironment& base,
                                   const Dependencies& /*dependencies*/) override {
    return base;
  }

  [[nodiscard]] std::unique_ptr<EnvironmentProvider> for_another_thread() const override {
    return std::make_unique<FakeEnvironments>(*this);
  }

  std::function<void(const ResolvedTorch&)> install;
  std::string stamp = "first";  // A change to this stands for a change to the installed files.
};

}  // namespace torchrepro
