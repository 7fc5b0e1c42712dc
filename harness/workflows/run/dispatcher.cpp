#include "run/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "host/machine.hpp"
#include "judge/agreement.hpp"
#include "plan/nodes.hpp"
#include "run/forking_runner.hpp"
#include "run/suite_runner.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr double kBytesPerWarmInterpreter = 600e6;  // This allows for a CUDA build of torch.
constexpr double kCompilerBytes = 1e9;
constexpr double kMemoryShareForWarm = 0.25;

// Combines the repeated runs of one cell, which may run in parallel, into one result.
class RepeatedJob {
 public:
  RepeatedJob(Job job, const RunSettings& settings) : job_(std::move(job)), settings_(&settings) {}

  void add(Result run) {
    const std::scoped_lock lock(mutex_);
    const Strings logs = run.provenance.logs;
    if (std::error_code ignored; !repeats_.add(std::move(run)) && !logs.empty()) {
      fs::remove_all((settings_->results / logs.front()).parent_path(), ignored);
    }
    if (repeats_.runs() == settings_->repeat) job_.finished(repeats_.result());
  }

  [[nodiscard]] const Cell& cell() const { return job_.cell; }

 private:
  Job job_;
  const RunSettings* settings_;
  std::mutex mutex_;
  Repeats repeats_;
};

}  // namespace

Dispatcher::Dispatcher(Executor& executor, const RunSettings& settings, Status& status)
    : executor_(&executor),
      settings_(&settings),
      status_(&status),
      scheduler_(settings.cores, usable_bytes() * (1 - kMemoryShareForWarm), settings.gpus),
      warm_slots_(static_cast<int>(
          std::clamp(usable_bytes() * kMemoryShareForWarm / kBytesPerWarmInterpreter, 1.0,
                     4.0 * settings.cores))) {}

// The repeats of a case are not forked, because they are how a doubt about its forks is settled.
bool Dispatcher::may_fork(const Cell& cell) const {
  return cell.can_fork() && !settings_->fresh && settings_->repeat == 1;
}

Task Dispatcher::task_for(const Job& job, std::function<void()> work) const {
  // The other nodes run one cell at a time.
  const bool alone =
      job.cell.nodes > 1 || (job.cell.target->traits.runs_alone && !settings_->jobs_were_given);
  return {.cores = alone ? settings_->cores : job.cell.ranks,
          .gpus = job.cell.gpus != nullptr ? ranks_per_node(job.cell.ranks, job.cell.nodes) : 0,
          .bytes = job.bytes,
          .seconds = job.seconds,
          .work = std::move(work)};
}

void Dispatcher::add(std::vector<Job> jobs) {
  std::map<std::pair<fs::path, Strings>, Group> by_build;
  std::map<std::string, Group> by_interpreter;
  for (Job& job : jobs) {
    if (job.cell.target->language == Language::kCpp) {
      by_build[{job.cell.target->source, job.cell.variant->compile_flags}].push_back(
          std::move(job));
    } else if (may_fork(job.cell) && !job.repeats) {
      const std::string key = warm_interpreter_key(job.cell, settings_->executor.passed_on);
      by_interpreter[key].push_back(std::move(job));
    } else {
      add_fresh(job, nullptr);
    }
  }
  for (auto& [key, group] : by_build) {
    scheduler_.add({.bytes = kCompilerBytes,
                    .fills_idle_time = true,
                    .work = [this, cells = std::move(group)] { build_for(cells); }});
  }
  const std::scoped_lock lock(mutex_);
  for (auto& [key, group] : by_interpreter) {
    double seconds = 0;
    for (const Job& job : group) seconds += job.seconds;
    waiting_.emplace(seconds, std::make_shared<Group>(std::move(group)));
  }
  start_warm_ups();
}

void Dispatcher::build_for(const Group& group) {
  const Cell& cell = group.front().cell;
  std::shared_ptr<const CppBuild> build;
  try {
    build = std::make_shared<CppBuild>(executor_->build(cell, *status_, Optimised::kNo));
  } catch (const std::exception& problem) {
    for (const Job& job : group) job.finished(judge(job.cell, {.error = problem.what()}));
    return;
  }
  for (const Job& job : group) add_fresh(job, build);
}

// Returns null if every run of the job is to be a new process.
std::shared_ptr<RepeatedCell> Dispatcher::repeats_of(const Job& job) {
  if (job.repeats || settings_->fresh || settings_->repeat == 1) return job.repeats;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<ForkFindings>& findings = findings_[job.cell.target->name];
  if (!findings) findings = std::make_shared<ForkFindings>();
  return std::make_shared<RepeatedCell>(*executor_, *status_, findings, 1, settings_->repeat);
}

void Dispatcher::add_fresh(const Job& job, const std::shared_ptr<const CppBuild>& build) {
  const auto repeated = std::make_shared<RepeatedJob>(job, *settings_);
  const std::shared_ptr<RepeatedCell> repeats = repeats_of(job);
  for (int number = 1; number <= settings_->repeat; ++number) {
    scheduler_.add(task_for(job, [this, repeated, repeats, build, number] {
      const std::string name = settings_->repeat > 1 ? fmt::format("run{}", number) : "";
      const Cell& cell = repeated->cell();
      const Attempt attempt = {.build = build.get(), .name = name};
      Result run = repeats ? repeats->run(cell, attempt, *settings_)
                           : run_every_test(*executor_, cell, attempt, *settings_, *status_);
      if (build) append(run.provenance.inputs.files, build->headers);
      repeated->add(std::move(run));
    }));
  }
}

// The caller must hold the mutex.
void Dispatcher::start_warm_ups() {
  for (; warm_slots_ > 0 && !waiting_.empty(); --warm_slots_) {
    scheduler_.add({.seconds = kUrgent,
                    .work = [this, group = waiting_.begin()->second] { warm_up_for(group); }});
    waiting_.erase(waiting_.begin());
  }
}

void Dispatcher::warm_up_for(const std::shared_ptr<Group>& group) {
  const auto runner = std::make_shared<ForkingRunner>(*executor_, *settings_, *status_);
  try {
    runner->warm_up(group->front().cell);
  } catch (const PreloadFailure&) {  // NOLINT(bugprone-empty-catch): each cell reports it
  }
  const auto unfinished = std::make_shared<std::atomic<size_t>>(group->size());
  // The ranks of a cell that takes every core leave them idle while they wait for each other.
  const bool leaves_idle_time =
      !settings_->jobs_were_given && std::ranges::any_of(*group, [this](const Job& job) {
        return job.cell.ranks > 1 && job.cell.ranks >= settings_->cores;
      });
  std::ranges::stable_sort(*group, std::greater<>(), &Job::seconds);
  for (const Job& job : *group) {
    Task task = task_for(job, [this, group, runner, unfinished, &job] {
      job.finished(runner->run(job.cell));
      if (--*unfinished > 0) return;
      const std::scoped_lock lock(mutex_);
      ++warm_slots_;
      start_warm_ups();
    });
    task.fills_idle_time = leaves_idle_time && job.cell.ranks == 1;
    task.may_share_cores = leaves_idle_time;
    scheduler_.add(std::move(task));
  }
}

}  // namespace torchrepro
