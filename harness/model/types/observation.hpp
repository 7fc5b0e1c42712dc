// What the executor saw of one cell, before anything is concluded from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/gpus.hpp"
#include "util/exit_status.hpp"

namespace torchrepro {

struct Frame {
  std::string file;
  int line = 0;
  std::string function;
};

struct Exception {
  std::string type;
  std::string module;  // or C++ namespace
  std::string message;
  std::vector<Frame> frames;  // outermost first
  bool handled = false;       // it is no cause: the next went wrong while this was being dealt with
};

// The exception that ended a rank, then those behind it.
using Chain = std::vector<Exception>;

struct Check {
  std::string name;
  bool ok = false;
  std::string detail;
  double time = 0;
};

struct Record {
  std::string name;
  std::string value;  // JSON
  int rank = 0;
};

// An exception that need not have ended the rank: a subprocess's, or a failed test's.
struct Raised {
  Chain chain;
  double time = 0;
  std::string test;  // pytest's id for it; "" if it was a subprocess
};

// One of torch's functions that the user's code reached. A compiled one has no file.
struct Call {
  Frame function;
  int depth = 0;  // 1 if it was called directly
};

// What a rank reported on its channel.
struct ChannelReport {
  bool started = false;
  bool reported_failure = false;  // it has said that it is ending in failure
  std::string torch_version;
  std::vector<Check> checks;
  std::vector<Record> records;
  Strings benchmarks;
  Chain chain;
  double raised_at = 0;
  std::string fixture_error;
  std::vector<Raised> raised;
  std::vector<Call> calls;
  bool ran_a_test = false;
  Strings skipped_tests;
  std::string unforkable;  // why it has to be a new process
  double cpu_seconds = 0;  // of the case itself
  Strings files;           // of the modules that it imported from outside the environment
  bool took_a_gpu = false;
};

// What the harness saw by watching a rank's process.
struct ProcessReport {
  std::optional<ExitStatus> exit;  // none: the harness had to stop it
  double exited_at = 0;
  std::vector<Frame> stack;         // where it was when it was stopped, or crashed
  std::vector<Frame> native_stack;  // beneath a stack of Python's
  std::string last_output;
  std::string output_before_crash;  // its last lines, without faulthandler's
  double peak_bytes = 0;
  bool left_others = false;     // processes, which were killed
  bool memory_ran_out = false;  // the kernel killed some process for it while this one ran
};

// What the harness inferred about a plain target that failed, from its tests and its log.
struct InferredReport {
  std::string last_words;
  std::string failed_test;
  bool chain_is_inferred = false;  // from a subprocess or the log
  std::vector<Chain> other_failures;
  Strings other_failed_tests;
};

struct RankReport {
  ChannelReport channel;
  ProcessReport process;
  InferredReport inferred;
};

struct Observation {
  std::string error;                         // the harness could not run it
  std::optional<std::string> build_failure;  // the compiler's diagnostics
  std::vector<RankReport> ranks;
  std::optional<double> timed_out_after;
  double seconds = 0;
  std::vector<Gpu> gpus;
  std::string full_disk;                // a folder that the cell wrote to
  std::string path_unfit_for_inductor;  // one in use that has a space or a quote
};

}  // namespace torchrepro
