// Compares the values that two cells recorded with `torchrepro.record`.
#pragma once

#include <string>
#include <vector>

#include "types/result.hpp"

namespace torchrepro {

using Records = std::vector<Record>;

// The first place at which the values of one name differ.
struct ValueDifference {
  std::string name;
  std::string test;      // This test recorded it, or else this is "".
  std::string position;  // This is a text such as "call 3, item [2]", or "" for a single value.
  int rank = 0;
  std::string from;  // These two are JSON text, or "" for a side that recorded nothing there.
  std::string to;
  Tolerance tolerance;
  bool is_noise = false;  // The runs on one side differ about as much as the two sides do.

  // Returns a text such as "loss: 3.5 against 7.0 (rtol 1e-05, atol 1e-08)".
  [[nodiscard]] std::string describe() const;
};

// Returns the result's records, with a placeholder for its torch's own version.
Records records_of(const Result& result);

// Returns the records of what passed in both results, since a failure cuts the records short.
std::pair<Records, Records> comparable_records(const Result& before, const Result& after);

// Each side has the records of one run or more. The first runs are compared, and the others only
// show how much a value varies by itself.
std::vector<ValueDifference> value_differences(const std::vector<Records>& before,
                                               const std::vector<Records>& after,
                                               Tolerance tolerance);

}  // namespace torchrepro
