// How a cell or a test failed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/exception.hpp"
#include "util/text.hpp"

namespace torchrepro {

enum class Outcome { kPassed, kFailed, kWrongResult, kCrashed, kTimedOut, kBuildFailed };

// Where a rank was when the harness stopped it.
struct Waiting {
  int rank = 0;
  std::vector<Frame> stack;
  std::vector<Frame> native_stack;
  bool was_working = false;  // It was computing, and not waiting.
};

// How the root-cause rank ended.
struct Failure {
  std::string type;  // This is the exception's type, if there was an exception.
  std::string message;
  std::optional<int> rank;
  std::string signal;
  std::string last_output;  // A crash sets this. It is not stored, because the log is.
  std::string check;
  Chain chain;
  std::vector<Frame> stack;  // A timeout or a crash sets this.
  std::vector<Frame> native_stack;
  std::vector<Waiting> waiting;  // This has every rank that had to be stopped.
  std::vector<Chain> others;     // These are from other tests that failed in the same process.
  Strings other_tests;           // These are those tests' ids, if their runner gave them.
  std::string test;              // This is the id of the test, or the notebook's cell, that failed.

  // This says how the process ended, if the exception came only from a subprocess or the log. Such
  // an exception may have been tolerated, so the ending also tells failures apart.
  std::string ending;

  // Describes the failure in one line.
  [[nodiscard]] std::string summary() const;
};

}  // namespace torchrepro
