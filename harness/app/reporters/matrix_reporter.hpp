// Prints the matrix and the summary at the end of `run` and `merge`.
#pragma once

#include <string>
#include <vector>

#include "reporters/output.hpp"
#include "reporters/sweep_report.hpp"
#include "types/reporter.hpp"

namespace torchrepro {

// How a table shows a cell, and what its legend says of that.
struct Mark {
  const char* word;
  const char* meaning;
};

// Red words are in capitals, so that they stand out without colour.
Mark mark_of(const Result& result);

// Returns a table for each device, with a row for each variant, and then a legend.
std::string render_matrix(const Matrix& matrix, Style style);

// Says why cells were skipped or are red, and gives the totals.
std::string render_summary(const std::vector<Result>& results, Style style);

class MatrixReporter : public Reporter {
 public:
  explicit MatrixReporter(Terminal terminal, BisectHint hint = {})
      : terminal_(terminal), hint_(std::move(hint)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  Terminal terminal_;
  BisectHint hint_;
};

}  // namespace torchrepro
