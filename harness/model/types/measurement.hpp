// The stored history of benchmarks.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace torchrepro {

// One benchmark of one bout, as the history needs it.
struct Measurement {
  struct Value {
    double logarithm = 0;  // of the value and its offset, or of the ratio
    double base = 1;       // what a ratio is a ratio to
  };

  int64_t id = 0;
  std::string date;    // of its run, in UTC
  std::string series;  // a fingerprint of all that must be alike
  std::string case_name;
  std::string title;  // the same for all of a series
  std::string benchmark;
  std::string machine;
  std::string source;
  std::string torch;  // of the last side
  bool is_ratio = false;
  double tolerance = 0;
  std::map<std::string, Value> values;  // by measure
};

// A measurement of the level that was last accepted, by series and measure.
using Acceptances = std::map<std::pair<std::string, std::string>, int64_t>;

}  // namespace torchrepro
