// What a bisection's runs say about one candidate.
#pragma once

#include <string>

namespace torchrepro {

enum class Answer { kGood, kBad, kUnusable };

std::string name_of(Answer answer);

// Counts the answers of one candidate's runs, which together make a probe.
struct ProbeCounts {
  int passes = 0;
  int failures = 0;
  int others = 0;

  void count(Answer answer);
  [[nodiscard]] int runs() const { return passes + failures + others; }

  // One failure makes a version bad, however often it has passed.
  [[nodiscard]] Answer answer() const;
};

}  // namespace torchrepro
