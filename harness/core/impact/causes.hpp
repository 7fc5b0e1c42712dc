// Groups the failures of many tests by their cause.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "impact/effect.hpp"
#include "types/proof.hpp"
#include "types/result.hpp"

namespace torchrepro {

struct FailureCause {
  Strings tests;             // This is empty if only a script, or a suite as a whole, has failed.
  std::string example_test;  // The example comes from this test.
  TestFailure example;
  size_t cell = 0;   // The example comes from the result that has this index in the run.
  std::string type;  // This and the message are those of the innermost exception, if there is one.
  std::string message;
  std::string signature;
  std::optional<Frame> own_frame;  // Its path is relative, if it lies in the target's folder.
  Blame blame = Blame::kTorch;

  // `upgrade --bisect` fills these in.
  std::string last_good;
  std::string first_bad;
  std::string bisect_note;  // This says why there is no boundary, or which versions were unusable.
  std::optional<ProofOutcome> proof;
};

// Returns the innermost frame of the user's own code, in the innermost exception that has one.
std::optional<Frame> own_frame_of(const Failure& failure, const std::string& folder);

class CauseList {
 public:
  // Returns the cause's index. `cell` is the index in the run of `result`, which has the failure.
  size_t add(const std::string& test, const TestFailure& failure, const Result& result, size_t cell,
             Blame blame = Blame::kTorch);

  // Returns the causes, with the largest first. `new_index` maps what `add` returned into them.
  [[nodiscard]] std::vector<FailureCause> sorted(std::vector<size_t>& new_index) const;

 private:
  std::vector<FailureCause> causes_;
  std::map<std::pair<std::string, Blame>, size_t> places_;
  std::set<std::pair<size_t, std::string>> listed_;
};

}  // namespace torchrepro
