// A bisection's answer: for the terminal, as a report to paste upstream, and as JSON.
#pragma once

#include "bisect/finding.hpp"
#include "catalog/case.hpp"
#include "output/style.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Shell lines.
struct NextSteps {
  std::string repeat;
  std::string sweep;
  std::string git_step;  // "" if the failure cannot be told by `--match`
};

std::string render_finding(const Finding& finding, const NextSteps& steps, const fs::path& report,
                           Style style);
std::string render_markdown(const Finding& finding, const NextSteps& steps, const Case& target);
Json finding_to_json(const Finding& finding, const NextSteps& steps, const fs::path& report);

}  // namespace torchrepro
