// The stored history of benchmarks.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace torchrepro {

// One benchmark of one benchmark run, with the fields that the history needs.
struct Measurement {
  struct Value {
    double logarithm = 0;  // This is the logarithm of the value plus its offset, or of the ratio.
    double base = 1;       // This is the ratio's denominator.
  };

  int64_t id = 0;
  std::string date;    // This is the date of the run, in UTC.
  std::string series;  // This is a fingerprint of everything that must match for a comparison.
  std::string case_name;
  std::string title;  // All the measurements of a series have the same title.
  std::string benchmark;
  std::string machine;
  std::string source;
  std::string torch;  // This is the torch of the last side.
  bool is_ratio = false;
  double tolerance = 0;
  std::map<std::string, Value> values;  // The key is the measure's name.
};

// Maps a series and a measure to the id of a measurement at the level that was last accepted.
using Acceptances = std::map<std::pair<std::string, std::string>, int64_t>;

}  // namespace torchrepro
