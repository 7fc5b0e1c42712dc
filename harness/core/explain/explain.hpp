// Compares the source of two installed torches where a failure or a script points.
#pragma once

#include <functional>
#include <memory>

#include "explain/source_tree.hpp"
#include "types/explanation.hpp"
#include "types/result.hpp"

namespace torchrepro {

struct Installed {
  std::string label;
  std::shared_ptr<SourceTree> tree;
};

struct ExplainRequest {
  Installed good;
  Installed bad;
  bool bad_is_older = false;
  const Result* failed = nullptr;  // on the bad side; a pass, if a value has changed
  bool is_python = true;

  // Runs the target again to see what it calls. Asked only where the failure points nowhere.
  std::function<std::vector<Call>(bool bad_side)> calls_on;
};

Explanation explain(const ExplainRequest& question);

}  // namespace torchrepro
