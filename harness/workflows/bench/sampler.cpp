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

constexpr double kUsualBudget = 60;
constexpr size_t kUsualRounds = 10;

// In case the parent's address layout or hash seed suits one variant better than the other.
bool renews_interpreter(size_t rounds_so_far) {
  return rounds_so_far == 3 || rounds_so_far == 8 || (rounds_so_far > 0 && rounds_so_far % 16 == 0);
}

class Sampler {
 public:
  Sampler(const Sampling& sampling, Runner& runner, Status& status, BenchmarkRun& benchmark_run)
      : sampling_(&sampling), runner_(&runner), status_(&status), benchmark_run_(&benchmark_run) {}

  void run(const std::vector<Cell>& cells) {
    static std::atomic<int> sides_so_far = 0;
    for (const Cell& cell : cells)
      sides_.emplace_back(cell, fmt::format("bench{}", ++sides_so_far), *runner_, *status_);
    const Case& target = *cells.front().target;
    const bool is_python_case = target.language == Language::kPython && target.traits.is_isolated;
    keeps_kernels_ = is_python_case && !cells.front().environment().stamp.empty() &&
                     !cells.back().environment().stamp.empty();

    const std::optional<FileLock> quiet = lock_machine_exclusively(*status_);
    const Strings labels = benchmark_run_->labels();
    const Activity measuring(
        *status_,
        "measuring " + benchmark_run_->title() +
            (cells.size() > 1 ? ": " + labels.back() + " against " + labels.front() : ""));
    const double began = monotonic_seconds();
    // Forks share their parent's luck, and so are no independent rounds. It cancels only if both
    // sides have the same parent.
    const bool is_one_torch = cells.size() == 2 && cells.front().environment().interpreter ==
                                                       cells.back().environment().interpreter;
    if (cells.front().can_fork() && is_one_torch && !sampling_->fresh) renew_interpreter();
    // As under `run`, a red verdict of a fork is tried again in new processes.
    if (!plan_all_steps() && warm_ &&
        !benchmark_run_->sides[*benchmark_run_->obstacle].is_green()) {
      warm_.reset();
      plan_all_steps();
    }
    if (!benchmark_run_->obstacle && !plans_.empty()) take_rounds(began);
    benchmark_run_->seconds = monotonic_seconds() - began;
    benchmark_run_->source = source_fingerprint(cells, passed_on(), warm_ != nullptr);
  }

 private:
  [[nodiscard]] const Variables& passed_on() const {
    return runner_->settings().executor.passed_on;
  }

  // Returns false if no interpreter can be started.
  bool renew_interpreter() {
    warm_.reset();
    try {
      warm_ = runner_->executor().warm_up(sides_.front().cell(), passed_on());
    } catch (const Error&) {
      throw_if_interrupted();
    }
    return warm_ != nullptr;
  }

  // One hash seed for both sides of a round takes its noise out of their ratio.
  Variables round_variables() {
    const std::string name = "PYTHONHASHSEED";
    const Case& target = *sides_.front().cell().target;
    const bool is_chosen = target.variables.contains(name) || passed_on().contains(name) ||
                           (!target.traits.is_isolated && !variable(name.c_str()).empty());
    return warm_ || is_chosen ? Variables() : Variables{{name, std::to_string(random_())}};
  }

  // Runs the sides once, to their ends. `conduct` says why it could not go on, or returns "".
  template <typename Conduct>
  bool run_sides(Conduct conduct) {
    benchmark_run_->obstacle.reset();
    const Variables variables = round_variables();
    for (Side& side : sides_) side.start(warm_.get(), keeps_kernels_, variables);
    const std::string problem = conduct();
    for (Side& side : sides_) side.server().release();
    for (size_t i = 0; i < sides_.size(); ++i) {
      const Result& result = benchmark_run_->sides[i] = sides_[i].finish();
      const bool is_worse =
          !benchmark_run_->obstacle || benchmark_run_->sides[*benchmark_run_->obstacle].is_green();
      if (result.judgement.outcome != Outcome::kPassed && is_worse) benchmark_run_->obstacle = i;
    }
    throw_if_interrupted();
    if (!benchmark_run_->obstacle && !problem.empty()) throw Error(problem);
    return !benchmark_run_->obstacle;
  }

  static std::string left_early(const std::string& benchmark) {
    return fmt::format(R"(a run passed without finishing the benchmark "{}"; )"
                       "every run must reach it, and its function must not raise",
                       benchmark);
  }

  // Not measured: it finds the benchmarks and their pace, and fills the caches on disk.
  bool plan_all_steps() {
    std::vector<std::vector<StepPlan>> found(sides_.size());
    const bool passed = run_sides([&]() -> std::string {
      for (size_t i = 0; i < sides_.size(); ++i) {
        while (const std::optional<std::string> name = sides_[i].next()) {
          if (!sampling_->only.empty() && !contains(sampling_->only, *name)) continue;
          const std::optional<StepPlan> step_plan = plan_steps(*name, sides_[i].server());
          if (!step_plan) return left_early(*name);
          found[i].push_back(*step_plan);
        }
      }
      return "";
    });
    if (!passed) return false;
    for (const std::string& name : sides_.back().repeated()) {
      add_once(
          benchmark_run_->notes,
          fmt::format(R"(Only the first call named "{}" is timed; give each its own name.)", name));
    }
    plans_ = common_plans(found);
    Strings common;
    for (const StepPlan& step_plan : plans_) common.push_back(step_plan.benchmark);
    for (const std::vector<StepPlan>& plans : found) {
      for (const StepPlan& step_plan : plans) {
        if (contains(common, step_plan.benchmark)) continue;
        add_once(benchmark_run_->notes,
                 fmt::format(R"("{}" is left out: the sides do not both reach it, in one order.)",
                             step_plan.benchmark));
      }
    }
    return true;
  }

  std::string conduct_round() {
    for (size_t i = 0; i < plans_.size(); ++i) {
      const std::string& benchmark = plans_[i].benchmark;
      std::vector<BenchmarkServer*> servers;
      if (!advance_to(benchmark)) return left_early(benchmark);
      servers.reserve(sides_.size());
      for (Side& side : sides_) servers.push_back(&side.server());
      const std::optional<Rounds> rounds = take_turns(plans_[i], servers, random_);
      if (!rounds) return left_early(benchmark);
      for (size_t side = 0; side < sides_.size(); ++side)
        benchmark_run_->samples[i].sides[side].push_back((*rounds)[side]);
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
      if (!side.server().ask("time 0 0 0")) return false;  // any order leaves it stopped
    }
    return true;
  }

  void take_rounds(double began) {
    for (StepPlan& step_plan : plans_) {
      step_plan.step_seconds = sampling_->step_seconds.value_or(step_plan.step_seconds);
      step_plan.round_seconds = sampling_->round_seconds.value_or(step_plan.round_seconds);
      benchmark_run_->samples.push_back({.benchmark = step_plan.benchmark,
                                         .step_seconds = step_plan.step_seconds,
                                         .steps = step_plan.steps_a_turn(),
                                         .sides = std::vector<Rounds>(sides_.size())});
    }
    const double deadline = began + sampling_->budget.value_or(kUsualBudget);
    const size_t owed = sampling_->budget ? 0 : std::max(kUsualRounds, sampling_->least_rounds);
    for (double longest = 0; true;) {
      const double round_began = monotonic_seconds();
      if (!run_sides([this] { return conduct_round(); })) break;
      benchmark_run_->comparisons = compare(benchmark_run_->samples, sampling_->rules);
      const size_t rounds = benchmark_run_->rounds();
      if (rounds >= sampling_->least_rounds && sampling_->is_enough(benchmark_run_->comparisons))
        return;
      longest = std::max(longest, monotonic_seconds() - round_began);
      const bool renews = warm_ && renews_interpreter(rounds);
      const double next_ends = monotonic_seconds() + longest + (renews ? warm_->seconds() : 0);
      if (rounds >= owed && next_ends > deadline) return;
      if (renews && !renew_interpreter()) throw Error("a warm interpreter did not start again");
    }
    benchmark_run_->samples.clear();
    benchmark_run_->comparisons.clear();
  }

  const Sampling* sampling_;
  Runner* runner_;
  Status* status_;
  BenchmarkRun* benchmark_run_;
  std::shared_ptr<const WarmInterpreter> warm_;
  std::deque<Side> sides_;
  std::vector<StepPlan> plans_;
  std::mt19937 random_{std::random_device()()};
  bool keeps_kernels_ = false;
};

}  // namespace

BenchmarkRun sample(const std::vector<Cell>& cells, const Sampling& sampling, Runner& runner,
                    Status& status) {
  BenchmarkRun benchmark_run;
  std::vector<Cell> ready;
  for (const Cell& cell : cells) {
    ready.push_back(runner.with_dependencies(cell));
    benchmark_run.sides.push_back(judge(ready.back(), {}));
    if (!ready.back().runs() && (!benchmark_run.obstacle || !ready.back().error.empty()))
      benchmark_run.obstacle = ready.size() - 1;
  }

  try {
    if (!benchmark_run.obstacle) Sampler(sampling, runner, status, benchmark_run).run(ready);
  } catch (const Error& problem) {
    throw_if_interrupted();
    benchmark_run = {.sides = benchmark_run.sides, .obstacle = 0};
    benchmark_run.sides.front() = judge(ready.front(), {.error = problem.what()});
  }
  const std::string& gpu = benchmark_run.sides.front().provenance.gpus.model;
  benchmark_run.machine = machine_name(gpu);
  benchmark_run.machine_fingerprint = machine_fingerprint(gpu);
  if (benchmark_run.obstacle && benchmark_run.sides[*benchmark_run.obstacle].judgement.failure)
    benchmark_run.obstacle_cell =
        runner.store().add(runner.run_id(), benchmark_run.sides[*benchmark_run.obstacle]);
  return benchmark_run;
}

}  // namespace torchrepro
