// Turns one cell's result into the exit status that `git bisect run` expects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/planner.hpp"
#include "types/result.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {

constexpr int kGitSkip = 125;
constexpr int kGitAbort = 128;

struct GitAnswer {
  enum class Kind { kPasses, kFails, kSkip, kAbort };
  Kind kind = Kind::kAbort;
  std::string reason;
};

// Narrows the selection to one cell, or throws UsageError. A case's documented failures then apply
// to every version, since the commit at which they begin is what is being looked for.
void prepare_for_git(std::vector<Case>& cases, const std::vector<TorchRequest>& requests,
                     Selection& selection);

GitAnswer answer_for_git(const Result& result, const std::string& log,
                         const std::optional<Pattern>& match);

int git_status(GitAnswer::Kind kind, bool finds_fix);

}  // namespace torchrepro
