// The ranks of one side connect to this server when they reach a benchmark, and it tells them what
// to time. docs/architecture.md describes the protocol.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/files.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Its functions throw Error.
class BenchmarkServer {
 public:
  using Answer = std::map<std::string, double>;

  BenchmarkServer();
  BenchmarkServer(const BenchmarkServer&) = delete;
  BenchmarkServer& operator=(const BenchmarkServer&) = delete;
  ~BenchmarkServer() { release(); }

  [[nodiscard]] const std::string& address() const { return address_; }

  // Waits briefly for a rank to connect. Returns the benchmark's name once every rank has
  // connected.
  std::optional<std::string> receive();

  // Says how many ranks have connected while some are missing. Returns "" if none has connected.
  [[nodiscard]] std::string describe_waiting() const;

  // Sends a request to every rank, and returns the maximum of each number in their answers. Returns
  // nothing if a rank has left the benchmark. The ranks are stopped between requests, because
  // OpenMP's idle threads would spin during the other side's turn.
  std::optional<Answer> ask(const std::string& request);

  // Does as `ask`, and returns each rank's whole answer.
  std::optional<std::vector<Json>> ask_each(const std::string& request);

  // Whether the ranks are waiting inside their program's own training loop.
  [[nodiscard]] bool waits_in_loop() const { return is_loop_ && connections_.size() >= ranks_; }

  // Lets the ranks continue with their program.
  void release();

  // Returns the seconds spent waiting for the ranks, excluding the requests that they have
  // answered. The other side's turns therefore count against no timeout, and a hang is blamed on
  // the side that hung. Any thread may call it.
  [[nodiscard]] double time_used() const { return time_used_; }

  // Forgets the last run, and any of its processes that were still waiting to be accepted.
  void reset();

  // Whether another process of this run began a training loop beside the one that is timed.
  [[nodiscard]] bool met_another_loop() const { return met_another_loop_; }

 private:
  struct Connection {
    Descriptor socket;
    pid_t pid = 0;
  };

  bool is_readable(const Descriptor& socket);
  bool refuse_waiting_processes();
  std::optional<std::string> read_line(const Descriptor& socket);
  void signal_all(int signal_number) const;

  TempFolder folder_;
  Descriptor opened_folder_;
  std::string address_;
  Descriptor listener_;
  std::vector<Connection> connections_;
  std::string name_;
  size_t ranks_ = 0;
  bool is_loop_ = false;
  bool met_another_loop_ = false;
  std::atomic<double> time_used_ = 0;
};

}  // namespace torchrepro
