// What pytest and unittest reported of each test, and which tests they are asked to run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "types/exception.hpp"
#include "util/text.hpp"

namespace torchrepro {

// An id names a test, or a folder, file, class or function that holds tests.
struct TestSelection {
  Strings only;  // If this is empty, every test that the command selects is run.
  Strings done;  // These have run already, in a process that then crashed or hung.
  // These are an earlier run's ids, in order. A test whose id has changed since, as one with a
  // random or a secret parameter does, takes the one that is in its place here.
  Strings known;
  bool runs_all = false;  // The run goes on after a failure, even under `pytest -x`.

  [[nodiscard]] bool changes_nothing() const { return only.empty() && done.empty() && !runs_all; }
};

// A test's failure, or its exception. A runner reports the two separately.
struct ReportedFailure {
  std::string subtest;
  std::string message;
  Chain chain;
  double time = 0;
};

// One test in one process. If a plugin runs the test again, this is the last attempt.
struct TestAttempt {
  std::string id;
  bool is_group = false;  // This is a file or a class.
  bool is_running = false;
  double started_at = 0;
  double seconds = 0;
  bool passed = false;
  bool skipped = false;
  bool crashed = false;  // The runner lost the process to which it had given the test.
  std::string skip_reason;
  int skipped_subtests = 0;
  std::vector<ReportedFailure> failures;
  std::vector<ReportedFailure> exceptions;
};

// One run of pytest or unittest in one process.
struct TestRunReport {
  Strings collected;
  std::string rank;  // This is RANK, which tells apart the workers of a command's own torchrun.
  bool has_workers = false;  // Other processes run the tests that this one collected.
  std::vector<TestAttempt> attempts;
  std::map<std::string, size_t> places;  // This maps an id to its index in `attempts`.
};

struct Warning {
  std::string category;
  std::string message;
  std::string file;  // This is the user's own file, if one was on the stack.
  int line = 0;
};

}  // namespace torchrepro
