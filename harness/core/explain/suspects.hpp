// Finds the definitions in torch that may have caused a failure, and gives each a weight.
#pragma once

#include <map>

#include "explain/source_tree.hpp"
#include "types/exception.hpp"

namespace torchrepro {

struct Suspect {
  enum class Reason {
    kOnTraceback,
    kNamed,      // The message names it.
    kHoldsName,  // It is a class or module in which, the message says, a name is missing.
    kCalled      // The target calls it.
  };

  Reason reason = Reason::kOnTraceback;
  bool on_bad_side = true;  // This says which version's tree `place` is in.
  Place place;
  std::optional<size_t> failing_statement;
  double weight = 1;
};

// The words of a message, each with the score that a change gets for adding or removing it.
using WordWeights = std::map<std::string, double>;

WordWeights words_of(const std::string& message);

// `frames` are outermost first, and from the bad version.
std::vector<Suspect> suspects_on(const std::vector<Frame>& frames, SourceTree& bad);

std::vector<Suspect> suspects_named_in(const std::string& message, SourceTree& good,
                                       SourceTree& bad);

// Functions in `failing_files` get the highest weight. Any other function weighs less the deeper
// it is called.
std::vector<Suspect> suspects_called(const std::vector<Call>& calls, const Strings& failing_files,
                                     SourceTree& tree, bool on_bad_side);

}  // namespace torchrepro
