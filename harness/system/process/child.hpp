// A Child runs a process under a supervisor. The supervisor ensures that neither the process nor
// any of its descendants outlives the Child or the harness.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "host/files.hpp"
#include "process/command.hpp"
#include "util/error.hpp"
#include "util/exit_status.hpp"

namespace torchrepro {

// These say where a child's standard streams go. Standard error joins the output unless it has a
// file.
struct Streams {
  fs::path output;
  fs::path errors;
  // The log gets both streams. With a log, every file keeps only its head and its tail.
  fs::path log;
  int input = -1;  // This descriptor replaces /dev/null as standard input.
};

// The supervisor, or the process that should start it, was killed, so the exit status is unknown.
class ChildLost : public Error {
 public:
  using Error::Error;
};

// The supervisor reports these facts along with a child's exit status.
struct ExitDetails {
  double peak_bytes = 0;
  bool left_processes = false;  // Descendants were still running, and were killed.
  int write_error = 0;          // This is errno if some output could not be written.
};

class Child {
 public:
  // Starts a process whose supervisor gets this socket. The forker must not keep a copy of the
  // socket.
  using Forker = std::function<void(int socket)>;

  Child(const Command& command, const Streams& streams);
  Child(const Command& command, const fs::path& output, const fs::path& errors = {})
      : Child(command, Streams{.output = output, .errors = errors}) {}
  Child(const Forker& fork, const Streams& streams);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // Returns the exit status once the process and its descendants have ended and the output is
  // written. Throws ChildLost.
  std::optional<ExitStatus> poll();
  [[nodiscard]] const ExitDetails& exit_details() const { return exit_details_; }

  void signal_group(int signal_number) const;
  void signal_all(int signal_number) const;

  // Kills the process and its descendants, and returns when they are gone.
  void kill();

  // Gives up the supervisor's socket. The process then lives until every copy of that is closed.
  Descriptor detach() {
    supervisor_ = -1;
    return std::move(socket_);
  }

  // Sleeps briefly in a polling loop, or until a child ends or `descriptor` can be read. Throws
  // Error after an interrupt.
  static void pause_for(const std::vector<const Child*>& children, int descriptor = -1);

 private:
  void await_start(const std::string& program);
  bool receive_exit_report();

  Descriptor socket_{-1};
  pid_t supervisor_ = -1;  // This is set only if the supervisor is a child of this process.
  std::optional<ExitStatus> status_;
  ExitDetails exit_details_;
};

}  // namespace torchrepro
