// Shows progress on standard error: one redrawn line on a terminal, and plain lines in a log.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "reporters/style.hpp"
#include "types/reporter.hpp"
#include "util/interrupt.hpp"
#include "util/status.hpp"

namespace torchrepro {

class ProgressReporter : public Reporter {
 public:
  ProgressReporter();
  ProgressReporter(const ProgressReporter&) = delete;
  ProgressReporter& operator=(const ProgressReporter&) = delete;
  ~ProgressReporter() override { clear(); }

  void began(const std::string& activity) override;
  void ended(const std::string& activity) override;
  void note(const std::string& line) override;

  void run_started(size_t cells) override;
  void cell_finished(size_t cell_index, const Result& result) override;
  void run_finished(const FinishedRun& /*run*/) override { clear(); }

  // Removes the line that is redrawn. Call this before printing anything else.
  void clear();

 private:
  // The caller must hold the mutex.
  void print_line(const std::string& line);
  void redraw();

  bool live_ = is_terminal(stderr);
  Style style_ = Style::of(stderr);
  double start_ = monotonic_seconds();
  std::mutex mutex_;
  std::condition_variable_any ticker_sleep_;
  Strings activities_;
  size_t total_ = 0;
  size_t done_ = 0;
  size_t red_ = 0;
  std::jthread ticker_;
};

}  // namespace torchrepro
