// Where a side's ranks call when they reach a benchmark, and take their orders.
// docs/architecture.md has the protocol.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/files.hpp"

namespace torchrepro {

// Throws Error.
class BenchmarkServer {
 public:
  using Answer = std::map<std::string, double>;

  BenchmarkServer();
  BenchmarkServer(const BenchmarkServer&) = delete;
  BenchmarkServer& operator=(const BenchmarkServer&) = delete;
  ~BenchmarkServer() { release(); }

  [[nodiscard]] const std::string& address() const { return address_; }

  // Waits a moment. Once every rank has called, returns the name of the benchmark.
  std::optional<std::string> receive();

  // "1 of 2 ranks reached ..." while some wait for others; otherwise "".
  [[nodiscard]] std::string describe_waiting() const;

  // The largest of each number in the ranks' answers. None if a rank has left the benchmark.
  // Between orders the ranks are stopped: OpenMP's idle threads would spin in the other side's
  // turn.
  std::optional<Answer> ask(const std::string& order);

  // The ranks go on with their program.
  void release();

  // How long the ranks have been waited for, apart from the orders that they have answered. So the
  // other side's turns count against no timeout, and a hang is blamed on its own side. From any
  // thread.
  [[nodiscard]] double time_used() const { return time_used_; }
  void reset_time_used() { time_used_ = 0; }

 private:
  struct Caller {
    Descriptor line;
    pid_t pid = 0;
  };

  bool is_readable(const Descriptor& socket);
  std::optional<std::string> read_line(const Descriptor& line);
  void signal_all(int signal_number) const;

  TempFolder folder_;
  Descriptor opened_folder_;
  std::string address_;
  Descriptor listener_;
  std::vector<Caller> callers_;
  std::string name_;
  size_t ranks_ = 0;
  std::atomic<double> time_used_ = 0;
};

}  // namespace torchrepro
