// Reads what the recorder and the replay logged. docs/architecture.md has the form of both logs.
#pragma once

#include <map>
#include <string_view>

#include "types/call_difference.hpp"

namespace torchrepro {

// The name of the part that shows where a call left the random generator.
constexpr const char* kNextDraw = "next draw";

// How far one output or gradient of a call is from the first side's. Each distance is the largest
// absolute one of any element.
struct PartDistance {
  std::string name;
  double size = 0;
  std::string change;  // This says how its dtype or shape changed.
  double scale = 0;    // This is its largest magnitude on the first side.
  double eps = 0;      // This is 0 for integers.
  bool is_folded = false;
  std::optional<double> error;       // This is the first side's distance from its run in float64.
  std::optional<double> exact_size;  // This is the distance between the two runs in float64.
  double sensitivity = 0;            // One rounding of the inputs moves it this far.
  double noise = 0;                  // Two runs on the second side are this far apart.

  [[nodiscard]] bool is_gradient() const { return name.starts_with("gradient"); }
};

// One sampled call, as the program made it.
struct SeenCall {
  CallSite site;
  std::string sample;
  std::string problem;          // This says why it cannot be replayed.
  std::vector<double> glimpse;  // These are a few of the values that it gave in the program.
  double eps = 0;
  bool is_first = false;  // It is the site's first call on inputs of this form.
  bool is_region = false;
  std::vector<PartDistance> parts;  // These hold a compiled region against eager mode.
};

struct RecordedRun {
  std::vector<SeenCall> calls;
  int64_t count = 0;  // This counts every call, sampled or not.
  bool was_stopped = false;
};

struct ReplayedCall {
  std::string source;
  std::string exact_source;
  std::string error;
  bool error_is_in_gradient = false;
  bool is_random = false;
  double eps = 0;  // This is the coarsest precision among its inputs and results.
  std::vector<PartDistance> parts;
};

using ReplayedCalls = std::map<std::string, ReplayedCall>;  // The key is the sample.

// These skip a line that a killed process left unfinished.
RecordedRun read_recorded_run(std::string_view log);
ReplayedCalls read_replayed_calls(std::string_view log);

// Returns the samples whose replay began and never ended.
Strings unfinished_samples(std::string_view log);

}  // namespace torchrepro
