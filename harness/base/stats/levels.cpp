#include "stats/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <queue>

namespace torchrepro {
namespace {

// The last `length` points show a shift if all but `outliers` are this many deviations to one side.
struct Window {
  size_t length;
  size_t outliers;
  double deviations;
};

constexpr std::array<Window, 4> kWindows = {
    {{.length = kMinLevelLength, .outliers = 0, .deviations = 3},
     {.length = 6, .outliers = 1, .deviations = 1.7},
     {.length = 12, .outliers = 2, .deviations = 0.8},
     {.length = 24, .outliers = 5, .deviations = 0.4}}};

Numbers part(const Numbers& history, size_t begin, size_t end) {
  return {history.begin() + static_cast<std::ptrdiff_t>(begin),
          history.begin() + static_cast<std::ptrdiff_t>(end)};
}

// Estimates the noise from the steps between neighbours, because a shift or spike affects few.
double deviation_of(const Numbers& history) {
  constexpr double kMedianStep = 0.954;  // This is in standard deviations of normal noise.
  Numbers steps;
  for (size_t i = 1; i < history.size(); ++i)
    steps.push_back(std::abs(history[i] - history[i - 1]));
  // The estimate is raised for a short history, which may have been calm by luck.
  return median(steps) / kMedianStep * (1 + (6 / static_cast<double>(history.size())));
}

// The median of a stretch of the history that grows at its end, in logarithmic time for each point.
class RunningMedian {
 public:
  double of(const Numbers& history, size_t begin, size_t end) {
    if (begin != begin_) *this = {};
    for (begin_ = begin; begin + lower_.size() + upper_.size() < end;) {
      upper_.push(history[begin + lower_.size() + upper_.size()]);
      lower_.push(upper_.top());
      upper_.pop();
      if (lower_.size() <= upper_.size() + 1) continue;
      upper_.push(lower_.top());
      lower_.pop();
    }
    return lower_.size() > upper_.size() ? lower_.top() : (lower_.top() + upper_.top()) / 2;
  }

 private:
  size_t begin_ = 0;
  std::priority_queue<double> lower_;
  std::priority_queue<double, Numbers, std::greater<>> upper_;
};

class Scan {
 public:
  Scan(const Numbers& history, Tolerated tolerated)
      : history_(&history), tolerated_(std::move(tolerated)), deviation_(deviation_of(history)) {}

  // Returns where a new level begins, if the points up to `end` shift from the level at `begin`.
  // For one `begin`, `end` must not decrease from call to call.
  std::optional<size_t> shift_in(size_t begin, size_t end) {
    for (size_t i = 0; i < kWindows.size(); ++i) {
      const Window& window = kWindows.at(i);
      if (end - begin < window.length + (begin == 0 ? kMinFirstLevelLength : kMinLevelLength))
        break;
      const size_t split = end - window.length;
      const double old_level = before_windows_.at(i).of(*history_, begin, split);
      Numbers recent = part(*history_, split, end);
      std::sort(recent.begin(), recent.end());
      const double new_level = median(recent);
      const double nearest = new_level > old_level
                                 ? recent[window.outliers] - old_level
                                 : old_level - recent[window.length - 1 - window.outliers];
      const double threshold =
          window.deviations + (2 / std::sqrt(static_cast<double>(split - begin)));
      const double tolerance = tolerated_(std::min(old_level, new_level));
      if (std::abs(new_level - old_level) > tolerance &&
          nearest > std::max(tolerance / 2, threshold * deviation_)) {
        return best_split(begin, end, old_level, new_level);
      }
    }
    return std::nullopt;
  }

  // Returns the split that puts points nearest to their levels. A spike weighs as any other point.
  [[nodiscard]] size_t best_split(size_t begin, size_t end, double before, double after) const {
    size_t best = end - kMinLevelLength;
    double gain = 0;
    double best_gain = 0;
    for (size_t split = best; split-- > begin + kMinLevelLength;) {
      const double point = (*history_)[split];
      gain += std::abs(point - before) - std::abs(point - after);
      if (gain > best_gain) {
        best_gain = gain;
        best = split;
      }
    }
    return best;
  }

  // Checks again that two levels differ, now that all of their points are known.
  [[nodiscard]] bool are_apart(const Level& a, const Level& b) const {
    const double error = deviation_ * std::sqrt((1 / static_cast<double>(a.end - a.begin)) +
                                                (1 / static_cast<double>(b.end - b.begin)));
    return std::abs(a.value - b.value) >
           std::max(tolerated_(std::min(a.value, b.value)), 3 * error);
  }

 private:
  const Numbers* history_;
  Tolerated tolerated_;
  double deviation_;
  std::array<RunningMedian, kWindows.size()> before_windows_;
};

}  // namespace

std::vector<Level> levels_in(const Numbers& history, const Tolerated& tolerated) {
  const auto level = [&history](size_t begin, size_t end) {
    return Level{.begin = begin, .end = end, .value = median(part(history, begin, end))};
  };
  if (history.empty()) return {};
  if (history.size() < kMinFirstLevelLength + kMinLevelLength) return {level(0, history.size())};

  Scan scan(history, tolerated);
  std::vector<Level> levels;
  const auto add = [&](Level next) {
    for (; !levels.empty() && !scan.are_apart(levels.back(), next); levels.pop_back())
      next = level(levels.back().begin, next.end);
    if (!levels.empty()) {
      Level& last = levels.back();
      last = level(last.begin, scan.best_split(last.begin, next.end, last.value, next.value));
      next = level(last.end, next.end);
    }
    levels.push_back(next);
  };
  size_t begin = 0;
  for (size_t end = 1; end <= history.size(); ++end) {
    if (const std::optional<size_t> split = scan.shift_in(begin, end)) {
      add(level(begin, *split));
      begin = *split;
    }
  }
  add(level(begin, history.size()));
  return levels;
}

}  // namespace torchrepro
