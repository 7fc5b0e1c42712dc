// Compares the Python source of two torch versions, and ranks the changes that may explain a
// failure or a changed value.
#pragma once

#include <functional>
#include <memory>

#include "explain/source_tree.hpp"
#include "types/explanation.hpp"
#include "types/proof.hpp"
#include "types/result.hpp"

namespace torchrepro {

struct TorchSource {
  std::string label;
  std::shared_ptr<SourceTree> tree;
};

struct ExplainRequest {
  TorchSource good;
  TorchSource bad;
  bool bad_is_older = false;
  const Result* failed = nullptr;  // The bad version's result is a pass if only a value changed.
  bool is_python = true;

  // Reverting the first of these removes the failure, and reverting the second does not.
  std::vector<RevertedDefinition> implicated;
  std::vector<RevertedDefinition> ruled_out;

  // Returns the functions that the target calls. This is used only if the traceback and the
  // message lead to no strong candidate.
  std::function<std::vector<Call>(bool bad_side)> calls_on;
};

Explanation explain(const ExplainRequest& request);

// Returns the innermost few of LibTorch's functions on a native stack.
Strings libtorch_functions_in(const std::vector<Frame>& frames);

}  // namespace torchrepro
