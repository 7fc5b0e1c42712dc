// Finds a changed value in what passing runs recorded or printed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/result.hpp"

namespace torchrepro {

struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-8;
};

// A record, or a line of output. Two are the same item if they agree apart from their numbers.
struct Item {
  std::string key;
  std::string text;
  Strings numbers;
};
using Values = std::vector<Item>;

Values recorded_values(const Result& result);

// `outputs` has each rank's. The environment's own versions are left out, and so are paths,
// addresses, rules, times of day and durations.
Values printed_values(const Strings& outputs, const EnvironmentFacts& facts);

// What differs between two ends, and is the same in every run of each.
class ValueChange {
 public:
  // Neither end is without runs.
  ValueChange(const std::vector<Values>& good, const std::vector<Values>& bad, Tolerance tolerance);

  [[nodiscard]] bool exists() const { return !watched_.empty(); }

  // Whether something differed between runs of one end, and had to be left out.
  [[nodiscard]] bool saw_noise() const { return saw_noise_; }

  // How `values` differs from the good end's, in one line; "" if it does not.
  [[nodiscard]] std::string departure_of(const Values& values) const;

  [[nodiscard]] bool is_as_at_bad_end(const Values& values) const;

 private:
  struct Spot {
    std::string key;
    std::optional<size_t> number;  // none: whether the item is there at all
  };
  class Lookup;

  [[nodiscard]] bool agree(const Lookup& a, const Lookup& b, const Spot& spot) const;

  Values good_;
  Values bad_;
  Tolerance tolerance_;
  std::vector<Spot> watched_;
  bool saw_noise_ = false;
};

}  // namespace torchrepro
