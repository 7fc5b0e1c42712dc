#include "bench/sampler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/comparability.hpp"
#include "bench/profile_round.hpp"
#include "bench/sides.hpp"
#include "bench/training_loop.hpp"
#include "bench/turns.hpp"
#include "bench/whole_process.hpp"
#include "host/locations.hpp"
#include "host/machine_lock.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr double kDefaultBudgetSeconds = 60;
constexpr size_t kDefaultMinRounds = 10;
constexpr const char* kIfItResumes =
    "; if it resumes from what an earlier run saved, turn that off, and otherwise try --time "
    "process";
constexpr const char* kSeveralLoops =
    "Several processes train on their own, so the whole process is timed, with its start-up and "
    "compilation. --time steps times only the first of them.";

// The warm interpreter is restarted in case its address layout or hash seed favours one side.
bool should_restart_interpreter(size_t rounds_so_far) {
  return rounds_so_far == 3 || rounds_so_far == 8 || (rounds_so_far > 0 && rounds_so_far % 16 == 0);
}

std::string unfinished_benchmark_error(const std::string& benchmark) {
  return fmt::format(R"(a run passed without finishing the benchmark "{}"; )"
                     "every run must reach it, and its function must not raise",
                     benchmark);
}

class Sampler {
 public:
  Sampler(const std::vector<Cell>& cells, const Sampling& sampling, Runner& runner, Status& status,
          BenchmarkRun& result)
      : cells_(&cells),
        sampling_(&sampling),
        runner_(&runner),
        status_(&status),
        result_(&result),
        sides_(cells, runner, status),
        // A case marks its benchmarks, or has none.
        timed_(sampling.timed || !cells.front().target->traits.has_manifest ? sampling.timed
                                                                            : Timed::kMarked) {}

  void run() {
    const std::optional<FileLock> machine_lock = lock_machine_exclusively(*status_);
    const Strings labels = result_->labels();
    const Activity measuring(
        *status_,
        "measuring " + result_->title() +
            (sides_.size() > 1 ? ": " + labels.back() + " against " + labels.front() : ""));
    const double began = monotonic_seconds();
    if (may_fork()) sides_.restart_interpreter();
    // As in `run`, a forked cell with a red verdict is tried again in new processes.
    if (!plan_all_steps() && sides_.interpreter() != nullptr &&
        !sides_.results()[sides_.failed_side().value()].is_green()) {
      sides_.stop_forking();
      plan_all_steps();
    }
    if (!sides_.failed_side() && !plans_.empty()) take_rounds(began);
    result_->sides = sides_.results();
    result_->failed_side = sides_.failed_side();
    if (!result_->comparisons.empty()) note_what_was_timed();
    if (sampling_->profiles && cells_->front().target->language != Language::kCpp)
      result_->slowdowns = profile_slowdowns(sides_, plans_, result_->comparisons, variables());
    result_->seconds = monotonic_seconds() - began;
    result_->source = source_fingerprint(*cells_, runner_->settings().executor.passed_on,
                                         sides_.interpreter() != nullptr);
  }

 private:
  // Forks inherit their parent's address layout and hash seed, so their rounds are not
  // independent. That bias cancels out only if both sides have the same parent.
  [[nodiscard]] bool may_fork() const {
    const bool is_one_torch = cells_->size() == 2 && cells_->front().environment().interpreter ==
                                                         cells_->back().environment().interpreter;
    return cells_->front().can_fork() && is_one_torch && !sampling_->fresh &&
           timed_ == Timed::kMarked;
  }

  [[nodiscard]] Variables variables() const {
    if (timed_ == Timed::kMarked) return {};
    return {{"TORCHREPRO_STEPS", timed_ ? "always" : "unless-marked"}};
  }

  [[nodiscard]] bool is_wanted(const std::string& benchmark) const {
    return sampling_->only.empty() || contains(sampling_->only, benchmark);
  }

  std::string plan_steps_of(Side& side, std::vector<StepPlan>& plans) const {
    while (const std::optional<std::string> name = side.next()) {
      if (!is_wanted(*name)) continue;
      if (side.server().waits_in_loop()) {
        if (auto plan = plan_training_loop(*name, side.server(), sampling_->round_seconds))
          plans.push_back(*plan);
        break;
      }
      const std::optional<StepPlan> plan = plan_steps(*name, side.server());
      if (!plan) return unfinished_benchmark_error(*name);
      plans.push_back(*plan);
    }
    return "";
  }

  // This trial run is not a sample. It finds the benchmarks and their step times, and fills the
  // caches on disk.
  bool plan_all_steps() {
    const StepPlan whole{.benchmark = kWholeProcess, .step_seconds = 1, .timed = Timed::kProcess};
    if (timed_ == Timed::kProcess) {
      plans_ = {whole};
      return time_whole_processes(sides_).has_value();
    }
    std::vector<std::vector<StepPlan>> found(sides_.size());
    sides_.begin_round(variables());
    if (cells_->front().target->traits.runs_alone) {
      // The first run in a folder may download data, which two runs at once would damage.
      for (size_t i = 0; i < sides_.size(); ++i)
        sides_.run_alone(i, [&] { return plan_steps_of(sides_[i], found[i]); });
    } else {
      sides_.run_together([&] {
        std::string problem;
        for (size_t i = 0; i < sides_.size() && problem.empty(); ++i)
          problem = plan_steps_of(sides_[i], found[i]);
        return problem;
      });
    }
    if (sides_.failed_side()) return false;
    for (size_t i = 0; i < sides_.size(); ++i)
      has_several_loops_ = has_several_loops_ || sides_[i].has_several_loops();
    // The loops may do different work, and chance decides which of them is reached first.
    if (has_several_loops_ && !timed_ && is_wanted(kWholeProcess)) {
      status_->note(kSeveralLoops);
      plans_ = {whole};
      return true;
    }
    plans_ = common_plans(found);
    const auto has_a_loop = [](const std::vector<StepPlan>& side) {
      return !side.empty() && side.front().timed == Timed::kSteps;
    };
    if (plans_.empty() && std::ranges::any_of(found, has_a_loop))
      throw Error(std::string("only one side ran a training loop") + kIfItResumes);
    const auto has_marks = [](const Result& side) { return !side.reported.benchmarks.empty(); };
    if (plans_.empty() && !timed_ && is_wanted(kWholeProcess) &&
        std::ranges::none_of(sides_.results(), has_marks)) {
      plans_ = {whole};
    } else {
      note_what_is_left_out(found);
    }
    return true;
  }

  void note_what_is_left_out(const std::vector<std::vector<StepPlan>>& found) {
    Strings& notes = result_->notes;
    for (const std::string& name : sides_[sides_.size() - 1].repeated()) {
      add_once(
          notes,
          fmt::format(R"(Only the first call named "{}" is timed; give each its own name.)", name));
    }
    Strings common;
    for (const StepPlan& plan : plans_) common.push_back(plan.benchmark);
    for (size_t side = 0; side < found.size(); ++side) {
      for (const StepPlan& plan : found[side]) {
        if (contains(common, plan.benchmark)) continue;
        add_once(notes,
                 fmt::format(R"("{}" is left out: both sides must run it, in the same order.)",
                             plan.benchmark));
      }
      for (const std::string& caveat : sides_.results()[side].reported.caveats)
        add_once(notes, fmt::format("Under {}, {}.", sides_[side].cell().torch->label, caveat));
      if (sides_[side].was_stopped())
        add_once(
            notes,
            std::string("The program never ran to its end, so its later checks were not made."));
    }
    if (plans_.empty() && timed_ == Timed::kSteps)
      notes.push_back(
          fmt::format("--time steps needs {} updates of an optimiser.", kFewestTurns + 1));
  }

  void note_what_was_timed() {
    const StepPlan& plan = plans_.front();
    Strings& notes = result_->notes;
    if (plan.timed == Timed::kSteps) notes.insert(notes.begin(), describe_timed_steps(plan));
    if (has_several_loops_) {
      notes.emplace_back(plan.timed == Timed::kProcess
                             ? kSeveralLoops
                             : "Several processes train on their own, and only the first to update "
                               "an optimiser was timed.");
    } else if (plan.timed == Timed::kProcess && !timed_) {
      notes.push_back(
          fmt::format("It has no benchmark, and no optimiser of torch.optim made {} updates, so "
                      "the whole process was timed, with its start-up and compilation. To time one "
                      "step, mark it with torchrepro.bench.",
                      kFewestTurns + 1));
    }
  }

  void add_round(size_t benchmark, const Rounds& rounds) {
    for (size_t side = 0; side < sides_.size(); ++side)
      result_->samples[benchmark].sides[side].push_back(rounds[side]);
  }

  std::string take_turns_at_each() {
    for (size_t i = 0; i < plans_.size(); ++i) {
      StepPlan& plan = plans_[i];
      const std::optional<Rounds> rounds = sides_.advance_to(plan.benchmark)
                                               ? take_turns(plan, sides_.servers(), sides_.random())
                                               : std::nullopt;
      if (plan.timed == Timed::kSteps) return add_round_of_loop(plan, rounds);
      if (!rounds) return unfinished_benchmark_error(plan.benchmark);
      add_round(i, *rounds);
    }
    return "";
  }

  // A loop may end sooner than it did before, as with early stopping. Later rounds are then
  // shorter.
  std::string add_round_of_loop(StepPlan& plan, const std::optional<Rounds>& rounds) {
    if (!rounds && plan.loop_steps <= kFewestTurns) {
      return std::string("the training loop took fewer steps than in its first run") + kIfItResumes;
    }
    if (!rounds) {
      const int64_t used = plan.turns_per_round() * plan.steps_per_turn();
      limit_loop(plan, std::max<int64_t>(std::min(plan.loop_steps, used) / 2, kFewestTurns));
      return "";
    }
    const auto has_no_tensor = [](const Round& round) { return round.device_memory == 0; };
    if (cells_->front().gpus != nullptr && std::ranges::any_of(*rounds, has_no_tensor))
      return "its training loop was not seen to use a GPU";
    result_->samples.front().steps = plan.steps_per_turn();
    add_round(0, *rounds);
    return "";
  }

  bool measure_round() {
    if (plans_.front().timed == Timed::kProcess) {
      const std::optional<Rounds> rounds = time_whole_processes(sides_);
      if (rounds) add_round(0, *rounds);
      return rounds.has_value();
    }
    sides_.begin_round(variables());
    if (sides_.run_together([this] { return take_turns_at_each(); })) return true;
    if (sides_.size() > 1 && plans_.front().timed == Timed::kSteps) {
      status_->note(
          "the first runs passed, but from then on both sides run at once; if they share a port or "
          "a file, try --time process");
    }
    return false;
  }

  void take_rounds(double began) {
    if (!timed_ && plans_.front().timed == Timed::kMarked) timed_ = Timed::kMarked;
    for (StepPlan& plan : plans_) {
      plan.step_seconds = sampling_->step_seconds.value_or(plan.step_seconds);
      plan.round_seconds = sampling_->round_seconds.value_or(plan.round_seconds);
      result_->samples.push_back({.benchmark = plan.benchmark,
                                  .step_seconds = plan.step_seconds,
                                  .steps = plan.steps_per_turn(),
                                  .sides = std::vector<Rounds>(sides_.size()),
                                  .timed = plan.timed});
    }
    const double deadline = began + sampling_->budget.value_or(kDefaultBudgetSeconds);
    const size_t min_rounds =
        sampling_->budget ? 0 : std::max(kDefaultMinRounds, sampling_->min_rounds);
    for (double longest = 0; true;) {
      const double round_began = monotonic_seconds();
      if (!measure_round()) break;
      const size_t rounds = result_->rounds();
      if (rounds == 0) continue;
      result_->comparisons = compare(result_->samples, sampling_->rules);
      if (rounds >= sampling_->min_rounds && sampling_->is_enough(result_->comparisons)) return;
      longest = std::max(longest, monotonic_seconds() - round_began);
      const WarmInterpreter* warm = sides_.interpreter();
      const bool restarts = warm != nullptr && should_restart_interpreter(rounds);
      const double next_ends = monotonic_seconds() + longest + (restarts ? warm->seconds() : 0);
      if (rounds >= min_rounds && next_ends > deadline) return;
      if (restarts && !sides_.restart_interpreter())
        throw Error("the warm interpreter could not be restarted; try again with --fresh");
    }
    result_->samples.clear();
    result_->comparisons.clear();
  }

  const std::vector<Cell>* cells_;
  const Sampling* sampling_;
  Runner* runner_;
  Status* status_;
  BenchmarkRun* result_;
  Sides sides_;
  std::optional<Timed> timed_;  // While this is empty, the program decides.
  std::vector<StepPlan> plans_;
  bool has_several_loops_ = false;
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
    if (!result.failed_side) Sampler(ready, sampling, runner, status, result).run();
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
