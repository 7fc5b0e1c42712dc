#include "reporters/cause_report.hpp"

#include <fmt/format.h>

#include "json/exception_json.hpp"
#include "reporters/output.hpp"
#include "reporters/proof_report.hpp"

namespace torchrepro {

std::string render_place_and_example(const FailureCause& cause, size_t spaces) {
  std::string text;
  if (const std::optional<Frame>& frame = cause.own_frame)
    text += fmt::format("At {}:{}, in {}\n", frame->file, frame->line, frame->function);
  if (!cause.example_test.empty()) {
    text += fmt::format("{}: {}\n", cause.tests.size() > 1 ? "For example" : "Test",
                        trim(cause.example_test + " " + cause.example.subtest));
  }
  return indent(printable(text), spaces);
}

std::string blame_sentence(Blame blame, const std::string& old_torch) {
  if (blame == Blame::kOther)
    return fmt::format("Not from torch: {} does the same with what else moved.", old_torch);
  return blame == Blame::kUnknown ? "It may come from what else moved." : "";
}

std::string boundary_sentence(const FailureCause& cause) {
  if (cause.first_bad.empty())
    return cause.bisect_note.empty() ? "" : "Not bisected: " + first_line(cause.bisect_note);
  std::string text = fmt::format(
      "{} after {}, by {}{}", cause.tests.size() > 1 ? "The example broke" : "Broke",
      cause.last_good, cause.first_bad, cause.bisect_note.empty() ? "" : "; " + cause.bisect_note);
  if (!cause.proof) return text;
  text += "\nThe cause is " + cause_phrase(*cause.proof);
  if (const std::optional<Proof>& proof = cause.proof->proof) {
    text += "\nPatch: " + path_to_show(proof->patch_file).string();
    for (const Commit& commit : proof->commits)
      text += fmt::format("\nCommit {} {}", commit.id.substr(0, 12), commit.subject);
  }
  return cause.proof->note.empty() ? text : text + "\n" + cause.proof->note;
}

Json cause_to_json(const FailureCause& cause) {
  return {{"type", text_or_null(cause.type)},
          {"message", cause.message},
          {"signature", cause.signature},
          {"tests", cause.tests},
          {"example", text_or_null(cause.example_test)},
          {"cell", cause.cell},
          {"frame", cause.own_frame ? Json(*cause.own_frame) : Json()}};
}

}  // namespace torchrepro
