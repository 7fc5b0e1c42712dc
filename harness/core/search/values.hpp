// Finds a changed value in what passing runs recorded or printed.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "types/result.hpp"

namespace torchrepro {

// A record, or a line of output. Two are the same item if they agree apart from their numbers.
struct Item {
  std::string key;
  std::string text;
  Strings numbers;
};
using Values = std::vector<Item>;

Values recorded_values(const Result& result);

// `outputs` has each rank's standard output. The environment's own versions are left out, and so
// are paths, addresses, separator lines, times of day and durations.
Values printed_values(const Strings& outputs, const EnvironmentFacts& facts);

// What differs between two ends, and is the same in every run of each.
class ValueChange {
 public:
  // Each end must have at least one run.
  ValueChange(const std::vector<Values>& good, const std::vector<Values>& bad, Tolerance tolerance);

  [[nodiscard]] bool exists() const { return !watched_.empty(); }

  // Whether a number differs, and not only which lines or records there are.
  [[nodiscard]] bool has_numbers() const {
    return std::ranges::any_of(watched_,
                               [](const Position& each) { return each.number.has_value(); });
  }

  // Whether something differed between runs of one end, and had to be left out.
  [[nodiscard]] bool saw_noise() const { return saw_noise_; }

  // Returns in one line how `values` differs from the good end's, or "" if it does not.
  [[nodiscard]] std::string describe_change(const Values& values) const;

  [[nodiscard]] bool matches_bad_end(const Values& values) const;

 private:
  struct Position {
    std::string key;
    std::optional<size_t> number;  // Without a number, only the item's presence is compared.
  };
  class Lookup;

  [[nodiscard]] bool agree(const Lookup& a, const Lookup& b, const Position& position) const;

  Values good_;
  Values bad_;
  Tolerance tolerance_;
  std::vector<Position> watched_;
  bool saw_noise_ = false;
};

}  // namespace torchrepro
