#include "bench/side.hpp"

#include "run/forking_runner.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

Side::Side(Cell cell, std::string name, Runner& runner, Status& status)
    : cell_(std::move(cell)), name_(std::move(name)), runner_(&runner), status_(&status) {
  if (cell_.target->language == Language::kCpp)
    build_ = runner.executor().build(cell_, status, Optimised::kYes);
}

// The sides can use the same GPUs, because they take turns and the machine is locked.
std::vector<Gpu> Side::gpus() const {
  if (cell_.gpus == nullptr) return {};
  return {cell_.gpus->devices.begin(), cell_.gpus->devices.begin() + cell_.ranks};
}

void Side::start(const WarmInterpreter* warm, bool keeps_kernels, Variables variables) {
  // A whole process is timed without pauses at its marks.
  if (!variables.contains("TORCHREPRO_USAGE")) variables["TORCHREPRO_BENCH"] = server_.address();
  if (keeps_kernels) kernels_.emplace(cell_.environment());
  cut_short_ = {};
  const Attempt attempt = {.build = build_ ? &*build_ : nullptr,
                           .warm = warm,
                           .name = name_,
                           .kernels = kernels_ ? &*kernels_ : nullptr,
                           .variables = std::move(variables),
                           .time_used = [this] { return server_.time_used(); },
                           .cut_short = cut_short_.get_token(),
                           .gpus = gpus()};
  server_.reset();
  has_repeated_its_loop_ = false;
  reached_.clear();
  wait_problem_.clear();
  has_ended_ = false;
  run_ = std::jthread([this, attempt](const std::stop_token& stop) {
    interrupt_this_thread_on(stop);
    result_ = run_once(runner_->executor(), cell_, attempt, runner_->settings());
    result_.provenance.forked = attempt.warm != nullptr;
    has_ended_ = true;
  });
}

std::optional<std::string> Side::next() {
  constexpr double kSecondsBeforeNote = 20;
  server_.release();
  std::string waiting;
  double since = 0;
  while (!has_ended_) {
    if (std::optional<std::string> name = server_.receive()) {
      wait_problem_.clear();
      if (!contains(reached_, *name)) return reached_.emplace_back(*name);
      if (server_.waits_in_loop()) {
        has_repeated_its_loop_ = true;
      } else {
        add_once(repeated_, *name);
      }
      server_.release();
    }
    if (std::exchange(waiting, server_.describe_waiting()).empty()) since = monotonic_seconds();
    if (!waiting.empty() && wait_problem_.empty() &&
        monotonic_seconds() > since + kSecondsBeforeNote) {
      wait_problem_ = waiting;
      status_->note("so far " + waiting);
    }
  }
  if (!waiting.empty()) wait_problem_ = waiting;
  return std::nullopt;
}

Result Side::finish() {
  while (!server_.waits_in_loop() && next()) {
  }
  was_stopped_ = server_.waits_in_loop();
  if (was_stopped_) cut_short_.request_stop();
  if (run_.joinable()) run_.join();
  server_.release();
  kernels_.reset();
  // The harness kept some ranks waiting for the others, so this timeout is not a hang in torch.
  if (!wait_problem_.empty() && result_.judgement.outcome == Outcome::kTimedOut) {
    result_.judgement.outcome.reset();
    result_.judgement.verdict = Verdict::kError;
    result_.judgement.reason = wait_problem_;
  }
  return result_;
}

}  // namespace torchrepro
