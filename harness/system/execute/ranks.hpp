// Starts a cell's ranks and watches them until all have ended.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "process/child.hpp"
#include "types/observation.hpp"

namespace torchrepro {

// In seconds.
struct Timeouts {
  double timeout = 0;
  double after_fault = 5;       // for the other ranks to end by themselves
  double after_lost_peer = 60;  // for the rank that caused it to say why
  double for_stacks = 2;
  double after_sigterm = 2;
  bool hears_every_check = false;     // a failed check gives the other ranks until the timeout
  std::function<double()> time_used;  // in place of the time since the start
};

fs::path rank_log(const fs::path& folder, int rank);

// Where a rank's standard output is kept alone, beside its log.
fs::path output_file(const fs::path& log);

struct CaptureOptions {
  bool infers_failure = false;  // how a rank failed may have to be read from its log
  bool keeps_output = false;    // standard output goes to a file of its own as well
};

// Starts a rank in some other way than as a new process.
using Starter = std::function<std::unique_ptr<Child>(const Command&, const fs::path& log)>;

// Runs one command a rank, with its log and channel in `folder`. Throws Error.
Observation run_ranks(const std::vector<Command>& commands, const fs::path& folder,
                      Timeouts timeouts, CaptureOptions capture_options = {},
                      const Starter& start = {});

}  // namespace torchrepro
