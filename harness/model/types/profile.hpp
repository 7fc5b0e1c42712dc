// Where a benchmark's time goes, and where one side spends more than the other.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace torchrepro {

// Both numbers are for one step.
struct OperatorCost {
  double seconds = 0;  // This leaves out the operators that it calls.
  double calls = 0;
};

// The graph break or the recompilations at one place.
struct CompilerEvents {
  int count = 0;
  std::string reason;
};

// One side of a benchmark under torch's profiler. With several ranks, the largest value counts.
struct Profile {
  double seconds = 0;  // A step took this long.
  std::map<std::string, OperatorCost> operators;
  std::map<std::string, CompilerEvents> graph_breaks;  // The key is a file and a line.
  std::map<std::string, CompilerEvents> recompiles;
  std::string problem;  // This says why the operators are unknown.
};

struct OperatorGrowth {
  std::string name;
  OperatorCost before;
  OperatorCost after;
};

struct NewCompilerEvents {
  std::string place;
  int before = 0;
  CompilerEvents after;
};

// What the second side of a benchmark spends more on than the first.
struct SlowdownSources {
  std::string benchmark;
  std::vector<OperatorGrowth> operators;  // The one that grew most is first.
  std::vector<NewCompilerEvents> graph_breaks;
  std::vector<NewCompilerEvents> recompiles;
  std::string problem;
};

}  // namespace torchrepro
