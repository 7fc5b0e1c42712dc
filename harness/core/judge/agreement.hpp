// Combines several runs of a cell into one result.
#pragma once

#include <map>

#include "types/result.hpp"

namespace torchrepro {

// Checks a forked run's red result against a new process's. If they differ, the cell is `flaky`.
Result confirmed(Result forked, const Result& fresh);

class Repeats {
 public:
  // Returns whether this is the first run with its verdict, and so may be the one that is shown.
  bool add(Result run);

  [[nodiscard]] int runs() const { return runs_; }

  // If the verdicts disagree, returns `flaky` with the failure and the logs of a run that failed.
  [[nodiscard]] Result result() const;

 private:
  int runs_ = 0;
  int failures_ = 0;
  std::map<Verdict, int> counts_;
  std::map<Verdict, Result> first_;
};

}  // namespace torchrepro
