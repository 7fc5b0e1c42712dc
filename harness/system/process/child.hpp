// A process under a keeper, which sees to it that neither the process nor any of its descendants
// outlives this object, or the harness.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "host/files.hpp"
#include "process/command.hpp"
#include "util/error.hpp"
#include "util/exit_status.hpp"

namespace torchrepro {

// Where a child's standard streams go. Standard error joins the output unless it has a file.
struct Streams {
  fs::path output;
  fs::path errors;
  fs::path log;    // gets both. With one, every file keeps only the head and the tail.
  int input = -1;  // a descriptor, in place of /dev/null
};

// The keeper, or what was to start it, was killed. How the child would have ended is unknown.
class ChildLost : public Error {
 public:
  using Error::Error;
};

// What is known of a child that has ended, beside its exit status.
struct ExitDetails {
  double peak_bytes = 0;
  bool left_others = false;  // descendants were still running, and were killed
  int write_error = 0;       // errno, if some of its output could not be kept
};

class Child {
 public:
  // Starts a process whose keeper has this socket. It must not hold on to its own copy.
  using Forker = std::function<void(int socket)>;

  Child(const Command& command, const Streams& streams);
  Child(const Command& command, const fs::path& output, const fs::path& errors = {})
      : Child(command, Streams{.output = output, .errors = errors}) {}
  Child(const Forker& fork, const fs::path& log);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // The exit status, once its descendants are gone too and its output is in. Throws ChildLost.
  std::optional<ExitStatus> poll();
  [[nodiscard]] const ExitDetails& exit_details() const { return exit_details_; }

  void signal_group(int signal_number) const;
  void signal_all(int signal_number) const;

  // Returns when all of it is gone.
  void kill();

  // One beat of a polling loop, cut short if one of them ends. Throws Error after an interrupt.
  static void pause_for(const std::vector<const Child*>& children);

 private:
  void await_start(const std::string& program);
  bool receive_ending();

  Descriptor socket_{-1};
  pid_t supervisor_ = -1;  // only if it is our own child
  std::optional<ExitStatus> status_;
  ExitDetails exit_details_;
};

}  // namespace torchrepro
