#include <fmt/format.h>

#include "reporters/bisect_phrases.hpp"
#include "reporters/bisect_report.hpp"
#include "reporters/output.hpp"
#include "reporters/proof_report.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

std::string render_hunk(const Hunk& hunk, Style style) {
  std::string text = "\n  " + style.bold(printable(hunk_title(hunk))) + " (" + hunk.why + ")\n";
  for (const std::string& line : hunk.lines) {
    const std::string shown = shortened(printable(line), 116);
    const Verdict colour = line.starts_with('+') ? Verdict::kPassed : Verdict::kRegressed;
    text += "  " + (line.starts_with(' ') ? shown : style.paint(shown, colour)) + "\n";
  }
  return text;
}

std::string render_explanation(const Explanation& explanation, Style style) {
  constexpr size_t kScreenful = 32;
  if (explanation.hunks.empty() && explanation.remarks.empty()) return "";
  std::string text;
  for (const std::string& remark : explanation.remarks) text += "  " + printable(remark) + "\n";
  size_t shown = 0;
  size_t lines = explanation.remarks.size();
  for (const Hunk& hunk : explanation.hunks) {
    lines += hunk.lines.size() + 2;
    if (shown > 0 && lines > kScreenful) break;
    text += render_hunk(hunk, style);
    ++shown;
  }
  if (shown < explanation.hunks.size()) {
    text += fmt::format("\n  The report has {}.\n",
                        count_of(explanation.hunks.size() - shown, "less likely change"));
  }
  return "\nWhat changed in torch" + std::string(shown > 1 ? ", most likely first:\n" : ":\n") +
         text;
}

std::string render_probes(const BisectResult& result) {
  std::vector<Strings> rows = {{"torch", "source", "Python", "answer", "runs", ""}};
  append(rows, probe_rows(result));
  return printable(align(rows));
}

}  // namespace

std::string render_bisect_result(const BisectResult& result, const NextSteps& steps,
                                 const fs::path& report, Style style) {
  std::string text = "\n" + render_probes(result) + "\n";
  if (result.boundary) {
    text += style.bold(printable(result.target + " " + boundary_phrase(result))) + "\n\n";
    text += printable(align(boundary_facts(result)));
  } else {
    text += style.bold("No boundary.") + " " + printable(result.problem) + "\n";
  }
  for (const std::string& note : result.notes) text += printable(note) + "\n";
  if (result.sweep_may_help) {
    text += "\nA version in between may still differ. To try them all:\n  " +
            printable(steps.sweep) + "\n";
  }
  if (!result.boundary) return text;
  const BoundaryReport& boundary = *result.boundary;
  const std::optional<Proof>& proof = boundary.cause.proof;
  text += proof ? render_proof(*proof, boundary.first_bad.result.key.torch,
                               boundary.last_good.result.key.torch, style)
                : render_explanation(boundary.explanation, style);
  if (!steps.diff.empty())
    text += "\nTo find the call that computes something else:\n  " + printable(steps.diff) + "\n";
  text += "\nReport: " + printable(path_to_show(report).string()) + "\n";
  if (proof) text += "Patch:  " + printable(path_to_show(proof->patch_file).string()) + "\n";
  if (const int64_t cell = boundary.first_bad.result.id; cell != 0) {
    text += fmt::format("Logs:   torchrepro show --cell {}\n", cell);
  }
  return text;
}

}  // namespace torchrepro
