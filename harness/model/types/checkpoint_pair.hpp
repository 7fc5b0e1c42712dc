// What `checkpoint` concluded. Every output of that command reads these records.
#pragma once

#include <optional>
#include <vector>

#include "types/result.hpp"

namespace torchrepro {

// One reading of one checkpoint.
struct CheckpointPair {
  std::optional<size_t> write;  // This is an index into `writes`. An existing file has none.
  Result read;
  size_t compared = 0;  // This many recorded or loaded values were held against a reference.
};

struct CheckpointFindings {
  std::vector<Result> writes;
  std::vector<CheckpointPair> pairs;  // The pairs of one write are next to each other.

  [[nodiscard]] int exit_status() const {
    std::vector<Result> all = writes;
    for (const CheckpointPair& pair : pairs) all.push_back(pair.read);
    return torchrepro::exit_status(all);
  }
};

}  // namespace torchrepro
