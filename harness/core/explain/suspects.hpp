// Which of torch's definitions may be to blame, and how much each is suspected.
#pragma once

#include <map>

#include "explain/source_tree.hpp"
#include "types/observation.hpp"

namespace torchrepro {

struct Suspect {
  enum class Ground {
    kOnTraceback,
    kNamed,      // in the message
    kHoldsName,  // a class or module that the message misses a name in
    kCalled
  };

  Ground ground = Ground::kOnTraceback;
  bool on_bad_side = true;  // which tree `place` is in
  Place place;
  std::optional<size_t> failing_statement;
  double weight = 1;
};

// The words of a message, and how telling each is when a change has it.
using Words = std::map<std::string, double>;

Words words_of(const std::string& message);

// `frames` are outermost first, and from the bad version.
std::vector<Suspect> suspects_on(const std::vector<Frame>& frames, SourceTree& bad);

std::vector<Suspect> suspects_named_in(const std::string& message, SourceTree& good,
                                       SourceTree& bad);

// What is near the failure, in `failing_files`, is suspected most; without those, what is near the
// script.
std::vector<Suspect> suspects_called(const std::vector<Call>& calls, const Strings& failing_files,
                                     SourceTree& tree, bool on_bad_side);

// The compiled functions that the user's code called itself: "Tensor.clamp", "torch.zeros".
Strings compiled_among(const std::vector<Call>& calls);

}  // namespace torchrepro
