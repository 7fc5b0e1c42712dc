#include "impact/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "impact/test_changes.hpp"
#include "impact/test_index.hpp"
#include "judge/failure_signature.hpp"

namespace torchrepro {
namespace {

std::optional<Frame> innermost_own(const std::vector<Frame>& frames, const std::string& folder) {
  static const Pattern library(
      R"(-packages/|/lib/python\d|^<|/bin/[^/.]*$|/fixtures/(python|startup)/|/torchinductor_)");
  for (const Frame& frame : std::views::reverse(frames)) {
    if (frame.line == 0 || library.found_in(frame.file)) continue;
    Frame own = frame;
    if (own.file.starts_with(folder + "/")) own.file.erase(0, folder.size() + 1);
    return own;
  }
  return std::nullopt;
}

// A crash or a hang has no message that could tell two causes apart, so its place does. Of
// a worker that xdist lost, only the test's function is known.
std::string key_of(const std::string& test, const TestFailure& failed) {
  std::string key = FailureSignature(failed).key();
  if (failed.failure.chain.empty() && !failed.failure.stack.empty()) {
    const Frame& innermost = failed.failure.stack.back();
    key += fmt::format("\n{}:{}", innermost.file, innermost.line);
  } else if (failed.outcome == Outcome::kCrashed && failed.failure.chain.empty()) {
    key += "\n" + function_of(test);
  }
  return key;
}

}  // namespace

std::optional<Frame> own_frame_of(const Failure& failure, const std::string& folder) {
  const Chain causes = causes_of(failure);
  for (const auto& link : std::views::reverse(causes)) {
    if (std::optional<Frame> own = innermost_own(link.frames, folder)) return own;
  }
  return innermost_own(failure.stack, folder);
}

size_t CauseList::add(const std::string& test, const TestFailure& failure, const Result& result,
                      size_t cell, Blame blame) {
  const auto [place, is_new] =
      places_.emplace(std::pair(key_of(test, failure), blame), causes_.size());
  if (is_new) {
    const Chain chain = causes_of(failure.failure);
    causes_.push_back({.example_test = test,
                       .example = failure,
                       .cell = cell,
                       .type = chain.empty() ? failure.failure.type : chain.back().type,
                       .message = chain.empty() ? failure.failure.message : chain.back().message,
                       .signature = FailureSignature(failure).text(),
                       .own_frame = own_frame_of(failure.failure, result.key.folder),
                       .blame = blame});
  }
  if (test != kWholeTarget && listed_.emplace(place->second, test).second)
    causes_[place->second].tests.push_back(test);
  return place->second;
}

std::vector<FailureCause> CauseList::sorted(std::vector<size_t>& new_index) const {
  std::vector<size_t> order(causes_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [this](size_t index) { return causes_[index].tests.size(); });
  new_index.resize(order.size());
  std::vector<FailureCause> causes;
  for (const size_t index : order) {
    new_index[index] = causes.size();
    causes.push_back(causes_[index]);
  }
  return causes;
}

}  // namespace torchrepro
