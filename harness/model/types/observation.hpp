// What the executor saw of one cell, before anything is concluded from it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "types/exception.hpp"
#include "types/gpus.hpp"
#include "types/test_report.hpp"
#include "util/exit_status.hpp"

namespace torchrepro {

struct Check {
  std::string name;
  bool ok = false;
  std::string detail;
  double time = 0;
};

// A benchmark's step and its reference, timed in turns.
struct Timing {
  std::string benchmark;
  std::vector<double> ratios;  // This is empty under `bench`, which does its own timing.
  double time = 0;
};

struct Record {
  std::string name;
  std::string value;  // The value is JSON text.
  int rank = 0;
  std::string test;  // This is the id of the test that recorded it, or "".
};

// An exception that need not have ended the rank: a subprocess's, or a failed test's.
struct Raised {
  Chain chain;
  double time = 0;
  std::string test;  // This is the id of the test, or "" for a subprocess.
};

// What the test runners inside a rank reported of their runs as a whole.
struct SuiteReport {
  int unfinished = 0;       // This many runs began and did not end.
  std::string failure;      // This says how the first failed run failed.
  std::string nothing_ran;  // This says why a run, or a file of tests, tried nothing.
};

// What a rank reported on its channel.
struct ChannelReport {
  bool started = false;
  int pid = 0;                    // This is 0 unless the rank's own process reports.
  bool reached_exit = false;      // That process ran to its end, or to its exit handlers.
  bool reported_failure = false;  // The rank has said that it is ending in failure.
  std::string torch_version;
  std::vector<Check> checks;
  std::vector<Record> records;
  Strings benchmarks;
  std::vector<Timing> timings;
  Chain chain;
  double raised_at = 0;
  std::string fixture_error;
  std::vector<Raised> raised;
  bool ran_a_test = false;
  Strings skipped_tests;
  std::string unforkable;  // This says why the rank has to be a new process.
  double cpu_seconds = 0;  // This counts only the case itself.
  Strings files;           // These are the modules that it imported from outside the environment.
  bool asked_for_a_gpu = false;
  bool used_a_gpu = false;
  SuiteReport suites;
  std::map<std::string, TestRunReport> test_runs;  // The key tells the runs apart.
  double last_test_event = 0;                      // This is when a test last began or ended.
  std::vector<Warning> warnings;
  Strings empty_checks;
  Strings caveats;
};

// What the harness saw by watching a rank's process.
struct ProcessReport {
  std::optional<ExitStatus> exit;  // This is empty if the harness had to stop the rank.
  double exited_at = 0;
  std::vector<Frame> stack;         // This is where the rank was stopped, or crashed.
  std::vector<Frame> native_stack;  // These are the native frames beneath a Python stack.
  std::string last_output;
  std::string output_before_crash;  // These are its last lines, without faulthandler's.
  double peak_bytes = 0;
  bool left_processes = false;  // It left processes behind, which were killed.
  bool was_working = false;     // It was computing, and not waiting, when its time ran out.
  bool memory_ran_out = false;  // The kernel's OOM killer ended some process while this one ran.
};

// What the harness inferred about a plain target that failed, from its tests and its log.
struct InferredReport {
  std::string final_lines;
  std::string failed_test;
  bool chain_is_inferred = false;  // The chain came from a subprocess or from the log.
  std::vector<Chain> other_failures;
  Strings other_failed_tests;
};

struct RankReport {
  ChannelReport channel;
  ProcessReport process;
  InferredReport inferred;
};

struct Observation {
  std::string error;                         // This says why the harness could not run the cell.
  std::optional<std::string> build_failure;  // This has the compiler's diagnostics.
  std::vector<RankReport> ranks;
  std::optional<double> timed_out_after;
  bool was_cut_short = false;  // The harness needed no more of the run, and killed its ranks.
  double seconds = 0;
  std::vector<Gpu> gpus;
  std::string full_disk;                // This is a folder of the cell's whose disk is full.
  std::string path_unfit_for_inductor;  // This is a path in use that has a space or a quote.
};

}  // namespace torchrepro
