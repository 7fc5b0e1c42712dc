// Watches a cell's ranks, on any number of hosts, until all have ended.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "process/child.hpp"
#include "types/observation.hpp"

namespace torchrepro {

// All times are in seconds.
struct Timeouts {
  double timeout = 0;
  double after_fault = 5;       // After a rank fails, the others have this long to end.
  double after_lost_peer = 60;  // The rank that caused a lost peer has this long to report why.
  double for_stacks = 2;
  double after_sigterm = 2;
  // If this is set, a failed check gives the other ranks until the timeout.
  bool waits_for_every_check = false;
  bool is_for_each_test = false;      // The timeout starts again whenever a test begins or ends.
  std::function<double()> time_used;  // If set, this replaces elapsed time in the timeout check.
  std::stop_token cut_short;          // This kills the ranks at once, without running a handler.
};

fs::path rank_log(const fs::path& folder, int rank);

// Returns the file beside a rank's log that holds only its standard output.
fs::path output_file(const fs::path& log);

struct CaptureOptions {
  bool infers_failure = false;  // The rank's failure may have to be read from its output.
  bool keeps_output = false;    // Standard output is also kept in a file of its own.
};

// Starts a rank in another way than as a new process, such as by forking a warm interpreter.
using Starter = std::function<std::unique_ptr<Child>(const Command&, const Streams&)>;

// The ranks that a cell has on one host. Each function throws Error.
class RankGroup {
 public:
  virtual ~RankGroup() = default;

  // Reads the ranks' new events and exit statuses, and returns what each has reported so far.
  virtual std::vector<const RankReport*> poll() = 0;

  // Returns the processes on this machine whose end should cut a pause short.
  virtual std::vector<const Child*> running_here() = 0;

  virtual void sample_activity() = 0;
  virtual void signal_all(int signal_number) = 0;

  // These two leave the reports as they are.
  virtual bool have_ended() = 0;
  virtual bool have_written_stacks() = 0;

  // Kills the remaining processes, and appends the ranks' complete reports.
  virtual void add_final_reports(Observation& observation) = 0;
};

// Watches the groups, which hold a cell's ranks in order and were started at the time `began`.
Observation watch_ranks(const std::vector<RankGroup*>& groups, double began,
                        const Timeouts& timeouts);

}  // namespace torchrepro
