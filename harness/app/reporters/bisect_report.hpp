// Renders a bisection's result for the terminal, as Markdown to paste upstream, and as JSON.
#pragma once

#include "reporters/style.hpp"
#include "types/bisect_result.hpp"
#include "types/case.hpp"
#include "util/json.hpp"

namespace torchrepro {

// The reports suggest these shell commands.
struct NextSteps {
  std::string repeat;
  std::string sweep;
  std::string git_step;  // This is empty if no --match pattern can identify the failure.
  std::string diff;      // This is empty unless numbers changed at the boundary.
};

std::string render_bisect_result(const BisectResult& result, const NextSteps& steps,
                                 const fs::path& report, Style style);
std::string render_markdown(const BisectResult& result, const NextSteps& steps, const Case& target);
Json bisect_result_to_json(const BisectResult& result, const NextSteps& steps,
                           const fs::path& report);

}  // namespace torchrepro
