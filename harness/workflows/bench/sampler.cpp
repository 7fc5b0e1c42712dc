#include "bench/sampler.hpp"

#include <fmt/format.h>

#include <deque>

#include "bench/comparability.hpp"
#include "bench/side.hpp"
#include "bench/turns.hpp"
#include "host/locations.hpp"
#include "host/machine_lock.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr double kDefaultBudgetSeconds = 60;
constexpr size_t kDefaultMinRounds = 10;

// The warm interpreter is restarted in case its address layout or hash seed favours one side.
bool should_restart_interpreter(size_t rounds_so_far) {
  return rounds_so_far == 3 || rounds_so_far == 8 || (rounds_so_far > 0 && rounds_so_far % 16 == 0);
}

class Sampler {
 public:
  Sampler(const Sampling& sampling, Runner& runner, Status& status, BenchmarkRun& result)
      : sampling_(&sampling), runner_(&runner), status_(&status), result_(&result) {}

  void run(const std::vector<Cell>& cells) {
    static std::atomic<int> sides_so_far = 0;
    for (const Cell& cell : cells)
      sides_.emplace_back(cell, fmt::format("bench{}", ++sides_so_far), *runner_, *status_);
    const Case& target = *cells.front().target;
    const bool is_python_case = target.language == Language::kPython && target.traits.is_isolated;
    keeps_kernels_ = is_python_case && !cells.front().environment().stamp.empty() &&
                     !cells.back().environment().stamp.empty();

    const std::optional<FileLock> machine_lock = lock_machine_exclusively(*status_);
    const Strings labels = result_->labels();
    const Activity measuring(
        *status_,
        "measuring " + result_->title() +
            (cells.size() > 1 ? ": " + labels.back() + " against " + labels.front() : ""));
    const double began = monotonic_seconds();
    // Forks inherit their parent's address layout and hash seed, so their rounds are not
    // independent. That bias cancels out only if both sides have the same parent.
    const bool is_one_torch = cells.size() == 2 && cells.front().environment().interpreter ==
                                                       cells.back().environment().interpreter;
    if (cells.front().can_fork() && is_one_torch && !sampling_->fresh) restart_interpreter();
    // As in `run`, a forked cell with a red verdict is tried again in new processes.
    if (!plan_all_steps() && warm_ && !result_->sides[*result_->failed_side].is_green()) {
      warm_.reset();
      plan_all_steps();
    }
    if (!result_->failed_side && !plans_.empty()) take_rounds(began);
    result_->seconds = monotonic_seconds() - began;
    result_->source = source_fingerprint(cells, passed_on(), warm_ != nullptr);
  }

 private:
  [[nodiscard]] const Variables& passed_on() const {
    return runner_->settings().executor.passed_on;
  }

  // Returns false if no interpreter can be started.
  bool restart_interpreter() {
    warm_.reset();
    try {
      warm_ = runner_->executor().warm_up(sides_.front().cell(), passed_on());
    } catch (const Error&) {
      throw_if_interrupted();
    }
    return warm_ != nullptr;
  }

  // Both sides of a round get the same hash seed, so that it adds no noise to their ratio.
  Variables round_variables() {
    const std::string name = "PYTHONHASHSEED";
    const Case& target = *sides_.front().cell().target;
    const bool is_set_by_user = target.variables.contains(name) || passed_on().contains(name) ||
                                (!target.traits.is_isolated && !variable(name.c_str()).empty());
    return warm_ || is_set_by_user ? Variables() : Variables{{name, std::to_string(random_())}};
  }

  // Runs each side's program once, and returns whether all passed. `drive` steps them through their
  // benchmarks, and returns an error message or "".
  template <typename Drive>
  bool run_sides(Drive drive) {
    result_->failed_side.reset();
    const Variables variables = round_variables();
    for (Side& side : sides_) side.start(warm_.get(), keeps_kernels_, variables);
    const std::string problem = drive();
    for (Side& side : sides_) side.server().release();
    for (size_t i = 0; i < sides_.size(); ++i) {
      const Result& side = result_->sides[i] = sides_[i].finish();
      const bool is_worse =
          !result_->failed_side || result_->sides[*result_->failed_side].is_green();
      if (side.judgement.outcome != Outcome::kPassed && is_worse) result_->failed_side = i;
    }
    throw_if_interrupted();
    if (!result_->failed_side && !problem.empty()) throw Error(problem);
    return !result_->failed_side;
  }

  static std::string unfinished_benchmark_error(const std::string& benchmark) {
    return fmt::format(R"(a run passed without finishing the benchmark "{}"; )"
                       "every run must reach it, and its function must not raise",
                       benchmark);
  }

  // This trial run is not a sample. It finds the benchmarks and their step times, and fills the
  // caches on disk.
  bool plan_all_steps() {
    std::vector<std::vector<StepPlan>> found(sides_.size());
    const bool passed = run_sides([&]() -> std::string {
      for (size_t i = 0; i < sides_.size(); ++i) {
        while (const std::optional<std::string> name = sides_[i].next()) {
          if (!sampling_->only.empty() && !contains(sampling_->only, *name)) continue;
          const std::optional<StepPlan> plan = plan_steps(*name, sides_[i].server());
          if (!plan) return unfinished_benchmark_error(*name);
          found[i].push_back(*plan);
        }
      }
      return "";
    });
    if (!passed) return false;
    for (const std::string& name : sides_.back().repeated()) {
      add_once(
          result_->notes,
          fmt::format(R"(Only the first call named "{}" is timed; give each its own name.)", name));
    }
    plans_ = common_plans(found);
    Strings common;
    for (const StepPlan& plan : plans_) common.push_back(plan.benchmark);
    for (const std::vector<StepPlan>& plans : found) {
      for (const StepPlan& plan : plans) {
        if (contains(common, plan.benchmark)) continue;
        add_once(result_->notes,
                 fmt::format(R"("{}" is left out: both sides must run it, in the same order.)",
                             plan.benchmark));
      }
    }
    return true;
  }

  std::string measure_round() {
    for (size_t i = 0; i < plans_.size(); ++i) {
      const std::string& benchmark = plans_[i].benchmark;
      std::vector<BenchmarkServer*> servers;
      if (!advance_to(benchmark)) return unfinished_benchmark_error(benchmark);
      servers.reserve(sides_.size());
      for (Side& side : sides_) servers.push_back(&side.server());
      const std::optional<Rounds> rounds = take_turns(plans_[i], servers, random_);
      if (!rounds) return unfinished_benchmark_error(benchmark);
      for (size_t side = 0; side < sides_.size(); ++side)
        result_->samples[i].sides[side].push_back((*rounds)[side]);
    }
    return "";
  }

  bool advance_to(const std::string& benchmark) {
    for (Side& side : sides_) side.server().release();
    for (Side& side : sides_) {
      std::optional<std::string> reached;
      while ((reached = side.next()) != benchmark) {
        if (!reached) return false;
      }
      if (!side.server().ask("time 0 0 0")) return false;  // Any request pauses the ranks.
    }
    return true;
  }

  void take_rounds(double began) {
    for (StepPlan& plan : plans_) {
      plan.step_seconds = sampling_->step_seconds.value_or(plan.step_seconds);
      plan.round_seconds = sampling_->round_seconds.value_or(plan.round_seconds);
      result_->samples.push_back({.benchmark = plan.benchmark,
                                  .step_seconds = plan.step_seconds,
                                  .steps = plan.steps_per_turn(),
                                  .sides = std::vector<Rounds>(sides_.size())});
    }
    const double deadline = began + sampling_->budget.value_or(kDefaultBudgetSeconds);
    const size_t min_rounds =
        sampling_->budget ? 0 : std::max(kDefaultMinRounds, sampling_->min_rounds);
    for (double longest = 0; true;) {
      const double round_began = monotonic_seconds();
      if (!run_sides([this] { return measure_round(); })) break;
      result_->comparisons = compare(result_->samples, sampling_->rules);
      const size_t rounds = result_->rounds();
      if (rounds >= sampling_->min_rounds && sampling_->is_enough(result_->comparisons)) return;
      longest = std::max(longest, monotonic_seconds() - round_began);
      const bool restarts = warm_ && should_restart_interpreter(rounds);
      const double next_ends = monotonic_seconds() + longest + (restarts ? warm_->seconds() : 0);
      if (rounds >= min_rounds && next_ends > deadline) return;
      if (restarts && !restart_interpreter())
        throw Error("the warm interpreter could not be restarted; try again with --fresh");
    }
    result_->samples.clear();
    result_->comparisons.clear();
  }

  const Sampling* sampling_;
  Runner* runner_;
  Status* status_;
  BenchmarkRun* result_;
  std::shared_ptr<const WarmInterpreter> warm_;
  std::deque<Side> sides_;
  std::vector<StepPlan> plans_;
  std::mt19937 random_{std::random_device()()};
  bool keeps_kernels_ = false;
};

}  // namespace

BenchmarkRun sample(const std::vector<Cell>& cells, const Sampling& sampling, Runner& runner,
                    Status& status) {
  BenchmarkRun result;
  std::vector<Cell> ready;
  for (const Cell& cell : cells) {
    ready.push_back(runner.with_dependencies(cell));
    result.sides.push_back(judge(ready.back(), {}));
    if (!ready.back().runs() && (!result.failed_side || !ready.back().error.empty()))
      result.failed_side = ready.size() - 1;
  }

  try {
    if (!result.failed_side) Sampler(sampling, runner, status, result).run(ready);
  } catch (const Error& problem) {
    throw_if_interrupted();
    result = {.sides = result.sides, .failed_side = 0};
    result.sides.front() = judge(ready.front(), {.error = problem.what()});
  }
  const std::string& gpu = result.sides.front().provenance.gpus.model;
  result.machine = machine_name(gpu);
  result.machine_fingerprint = machine_fingerprint(gpu);
  if (sampling.stores_failure && result.failed_side &&
      result.sides[*result.failed_side].judgement.failure)
    result.failed_cell_id = runner.store().add(runner.run_id(), result.sides[*result.failed_side]);
  return result;
}

}  // namespace torchrepro
