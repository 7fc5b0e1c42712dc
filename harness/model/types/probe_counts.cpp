#include "types/probe_counts.hpp"

namespace torchrepro {

std::string name_of(Answer answer) {
  if (answer == Answer::kUnusable) return "unusable";
  return answer == Answer::kGood ? "good" : "bad";
}

void ProbeCounts::count(Answer answer) {
  passes += answer == Answer::kGood ? 1 : 0;
  failures += answer == Answer::kBad ? 1 : 0;
  others += answer == Answer::kUnusable ? 1 : 0;
}

Answer ProbeCounts::answer() const {
  if (failures > 0) return Answer::kBad;
  return others > 0 ? Answer::kUnusable : Answer::kGood;
}

}  // namespace torchrepro
