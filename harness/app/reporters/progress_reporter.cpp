#include "reporters/progress_reporter.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "util/secrets.hpp"

namespace torchrepro {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

}  // namespace

ProgressReporter::ProgressReporter() {
  if (!live_) return;
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      redraw();
      ticker_sleep_.wait_for(lock, stop, std::chrono::milliseconds(500), [] { return false; });
    }
  });
}

void ProgressReporter::clear() {
  if (!live_) return;
  ticker_ = {};
  live_ = false;
  std::fputs(kClearLine, stderr);
}

void ProgressReporter::began(const std::string& activity) {
  const std::scoped_lock lock(mutex_);
  activities_.push_back(printable(activity));
  print_line(activities_.back());
}

void ProgressReporter::ended(const std::string& activity) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::find(activities_.begin(), activities_.end(), printable(activity));
  if (found != activities_.end()) activities_.erase(found);
}

void ProgressReporter::note(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  print_line(printable(redacted(line)));
}

void ProgressReporter::run_started(size_t cells) {
  const std::scoped_lock lock(mutex_);
  total_ = cells;
}

void ProgressReporter::cell_finished(size_t /*cell_index*/, const Result& result) {
  const std::scoped_lock lock(mutex_);
  ++done_;
  red_ += result.is_green() ? 0 : 1;
  if (live_ && result.is_green()) return;
  print_line(fmt::format(
      "[{}/{}] {}: {} ({})", done_, total_,
      style_.paint(name_of(result.judgement.verdict), result.judgement.verdict),
      printable(result.key.title()),
      result.provenance.cached ? "reused" : fmt::format("{:.1f} s", result.usage.seconds)));
}

void ProgressReporter::print_line(const std::string& line) {
  std::fputs(((live_ ? kClearLine : "") + line + "\n").c_str(), stderr);
  if (live_) redraw();
}

void ProgressReporter::redraw() {
  const auto seconds = static_cast<int>(monotonic_seconds() - start_);
  std::string line = fmt::format("{}:{:02}  ", seconds / 60, seconds % 60);
  if (total_ > 0) {
    constexpr size_t kBar = 20;
    line += fmt::format("[{:<{}}] {}/{} cells, {} red  ", std::string(kBar * done_ / total_, '='),
                        kBar, done_, total_, red_);
  }
  line += join(activities_, "; ");
  std::fputs((kClearLine + valid_utf8(line.substr(0, terminal_columns() - 1))).c_str(), stderr);
}

}  // namespace torchrepro
