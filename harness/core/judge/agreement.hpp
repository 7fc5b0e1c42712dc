// Combines several runs of a cell into one result.
#pragma once

#include <map>

#include "types/result.hpp"

namespace torchrepro {

// Checks a forked run's red result against a new process's. If they differ, the cell is `flaky`.
Result confirmed(Result forked, const Result& fresh);

// Two runs have the same text if they end alike: in verdict, type of exception and tests' outcomes.
std::string ending_of(const Result& run);

class Repeats {
 public:
  // Returns whether this run may be the one that is shown: the first with its verdict, or the first
  // such that was not forked.
  bool add(Result run);

  [[nodiscard]] int runs() const { return runs_; }

  // If the verdicts disagree, returns `flaky` with the failure and the logs of a run that failed.
  [[nodiscard]] Result result() const;

 private:
  int runs_ = 0;
  int failures_ = 0;
  int forked_ = 0;
  std::map<Verdict, int> counts_;
  std::map<Verdict, Result> first_;
};

}  // namespace torchrepro
