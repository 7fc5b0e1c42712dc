// A bisection's answer: for the terminal, as a report to paste upstream, and as JSON.
#pragma once

#include "reporters/style.hpp"
#include "types/bisect_result.hpp"
#include "types/case.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Shell lines.
struct NextSteps {
  std::string repeat;
  std::string sweep;
  std::string git_step;  // "" if the failure cannot be told by `--match`
};

std::string render_bisect_result(const BisectResult& result, const NextSteps& steps,
                                 const fs::path& report, Style style);
std::string render_markdown(const BisectResult& result, const NextSteps& steps, const Case& target);
Json bisect_result_to_json(const BisectResult& result, const NextSteps& steps,
                           const fs::path& report);

}  // namespace torchrepro
