#include "run/repeated_cell.hpp"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "judge/agreement.hpp"
#include "run/suite_runner.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// Each new interpreter brings another hash seed, and another comparison with a new process.
constexpr int kForksForAnInterpreter = 19;
constexpr int kFewestForksThatPay = 4;
constexpr double kLongestRunThatPays = 20;

Cell following_imports(Cell cell, const fs::path& imports) {
  Case target = *cell.target;
  target.variables["TORCHREPRO_FOLLOW"] = imports;
  target.preload = {"torchrepro._repeats.forked", "torchrepro._repeats.preload"};
  cell.target = share(std::move(target));
  return cell;
}

}  // namespace

// The caller must hold the mutex.
RepeatedCell::Way RepeatedCell::choose_way(const Cell& cell) {
  const int number = ++runs_;
  if (already_run_) return Way::kAlreadyRun;
  // Real ranks have a hash seed each, and a fork cannot use its parent's CUDA context.
  const bool is_fit = !is_unfit_ && !cell.target->traits.is_isolated && cell.ranks == 1 &&
                      cell.nodes == 1 && !cell.gpus && cell.target->language != Language::kCpp;
  if (!is_fit || !findings_->allow_forks() || !unconfirmed_.empty() || is_preparing_ ||
      number < new_runs_)
    return Way::kNew;
  if ((!warm_ || forks_ >= kForksForAnInterpreter) && most_runs_ - number >= kFewestForksThatPay) {
    warm_.reset();
    is_preparing_ = true;
    return Way::kNewWithWarmUp;
  }
  if (!warm_) return Way::kNew;
  is_preparing_ = ++forks_ == 1;
  return is_preparing_ ? Way::kFirstFork : Way::kFork;
}

Result RepeatedCell::run(const Cell& cell, Attempt attempt, const RunSettings& settings) {
  std::unique_lock lock(mutex_);
  const Way way = choose_way(cell);
  if (way == Way::kAlreadyRun) return std::exchange(already_run_, std::nullopt).value();
  const Warm warm = warm_;
  lock.unlock();

  std::optional<Result> result;
  if (way == Way::kNewWithWarmUp) result = run_new_with_warm_up(cell, attempt, settings);
  attempt.warm = warm.get();
  if (way == Way::kFirstFork) result = run_first_fork(cell, attempt, settings);
  if (way == Way::kFork) result = run_fork(cell, attempt, settings);
  attempt.warm = nullptr;
  if (!result) result = run_new(cell, attempt, settings);

  if (way == Way::kFork && result->provenance.forked && !findings_->is_announced.exchange(true)) {
    status_->note(
        fmt::format("the repeats of {} are forked, so {} runs try only 2 hash seeds; --fresh gives "
                    "each its own",
                    shortened(cell.target->name, 60), kForksForAnInterpreter + 1));
  }

  lock.lock();
  count(*result);
  if (way == Way::kNewWithWarmUp || way == Way::kFirstFork) is_preparing_ = false;
  return std::move(*result);
}

Result RepeatedCell::run_new(const Cell& cell, const Attempt& attempt,
                             const RunSettings& settings) {
  return run_every_test(*executor_, cell, attempt, settings, *status_);
}

Result RepeatedCell::run_new_with_warm_up(const Cell& cell, Attempt attempt,
                                          const RunSettings& settings) {
  const TempFolder scratch;
  const fs::path imports = scratch.path() / "imports";
  write_file(imports, "");
  attempt.variables["TORCHREPRO_IMPORTS"] = imports;
  std::packaged_task<Warm(std::stop_token)> start([&](std::stop_token stop) {
    interrupt_this_thread_on(std::move(stop));
    return executor_->warm_up(following_imports(cell, imports), settings.executor.passed_on);
  });
  std::future<Warm> started = start.get_future();
  const std::jthread starting(std::move(start));
  Result result = run_new(cell, attempt, settings);

  Warm warm;
  const bool pays = result.judgement.verdict != Verdict::kError &&
                    result.usage.seconds <= kLongestRunThatPays &&
                    read_file(imports).find("torch\n") != std::string::npos;
  try {
    append_to_file(imports, "\n\n");
    if (pays) warm = started.get();
  } catch (const Error& problem) {
    stop_forking(cell, problem.what());
  }
  const std::scoped_lock lock(mutex_);
  is_unfit_ = !warm;
  warm_ = std::move(warm);
  forks_ = 0;
  forked_endings_.clear();
  return result;
}

// Returns nothing if the fork says nothing about the target.
std::optional<Result> RepeatedCell::run_fork(const Cell& cell, const Attempt& attempt,
                                             const RunSettings& settings) {
  Result result = run_every_test(*executor_, cell, attempt, settings, *status_);
  result.provenance.forked = true;
  if (result.judgement.verdict != Verdict::kError) return result;
  stop_forking(cell, first_line(result.judgement.reason));
  return std::nullopt;
}

std::optional<Result> RepeatedCell::run_first_fork(const Cell& cell, Attempt attempt,
                                                   const RunSettings& settings) {
  const TempFolder scratch;
  const fs::path examination = scratch.path() / "examination";
  attempt.variables["TORCHREPRO_EXAMINE"] = examination;
  std::optional<Result> first = run_fork(cell, attempt, settings);
  if (!first) return std::nullopt;
  const std::string finding = valid_utf8(read_tail(examination, 4096));
  if (finding != "\n")
    stop_forking(cell,
                 finding.empty() ? "a fork ended before its code was examined" : trim(finding));
  if (is_as_in_a_new_process(*first)) return first;

  // Either forking changes the result, or the target is flaky. Only then can another fork agree.
  attempt.name += "-again";
  std::optional<Result> second = run_fork(cell, attempt, settings);
  if (!second || !is_as_in_a_new_process(*second)) {
    const std::optional<Failure>& failure = first->judgement.failure;
    stop_forking(cell, fmt::format("two forks ended otherwise than the new process, perhaps by "
                                   "chance, and are not counted; the first {}",
                                   failure ? "got " + first_line(failure->summary()) : "passed"));
    return std::nullopt;
  }
  const std::scoped_lock lock(mutex_);
  count(*second);
  already_run_ = std::move(second);
  return first;
}

bool RepeatedCell::is_as_in_a_new_process(const Result& result) {
  const std::scoped_lock lock(mutex_);
  return new_endings_.contains(ending_of(result));
}

// The caller must hold the mutex.
void RepeatedCell::count(const Result& result) {
  if (result.judgement.verdict == Verdict::kError) return;
  const std::string ending = ending_of(result);
  (result.provenance.forked ? forked_endings_ : new_endings_).insert(ending);
  if (new_endings_.contains(ending)) {
    unconfirmed_.erase(ending);
  } else {
    unconfirmed_.insert(ending);
  }
  if (forked_endings_.size() > 1) findings_->forks_vary = true;
  if (new_endings_.size() + unconfirmed_.size() > 1) findings_->runs_vary = true;
}

void RepeatedCell::stop_forking(const Cell& cell, const std::string& reason) {
  if (interrupting_signal() != 0 || findings_->is_off.exchange(true)) return;
  status_->note(fmt::format("the repeats of {} are new processes: {}",
                            shortened(cell.target->name, 60), reason));
}

void RepeatedCell::release_interpreter() {
  const std::scoped_lock lock(mutex_);
  warm_.reset();
}

}  // namespace torchrepro
