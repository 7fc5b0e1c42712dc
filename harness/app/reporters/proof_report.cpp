#include "reporters/proof_report.hpp"

#include <fmt/format.h>

#include "reporters/markdown.hpp"
#include "reporters/output.hpp"
#include "types/commit_range.hpp"

namespace torchrepro {
namespace {

std::string name_of_definition(const RevertedDefinition& definition) {
  if (definition.name == "<module>") return "all of torch/" + definition.file;
  return definition.name + " in torch/" + definition.file;
}

std::string link_to(const Commit& commit) {
  return commit.pull_request != 0
             ? fmt::format("{}/pull/{}", kPyTorchRepository, commit.pull_request)
             : fmt::format("{}/commit/{}", kPyTorchRepository, commit.id);
}

std::string claim_of(const std::string& bad, const std::string& good) {
  return fmt::format(
      "With this patch, which takes lines from {1}, torch {0} behaves as {1} does:", bad, good);
}

Json definitions_to_json(const std::vector<RevertedDefinition>& definitions) {
  Json all = Json::array();
  for (const RevertedDefinition& each : definitions)
    all.push_back({{"file", each.file}, {"function", each.name}, {"action", each.action}});
  return all;
}

Json proof_to_json(const Proof& proof, const ProofOutcome& outcome) {
  Json commits = Json::array();
  for (const Commit& each : proof.commits) {
    commits.push_back({{"commit", each.id},
                       {"subject", each.subject},
                       {"pull_request", each.pull_request == 0 ? Json() : Json(each.pull_request)},
                       {"link", link_to(each)}});
  }
  return {{"functions", definitions_to_json(proof.definitions)},
          {"supporting", definitions_to_json(proof.supporting)},
          {"patch", proof.patch_file.string()},
          {"diff", proof.patch},
          {"minimal", proof.is_minimal},
          {"trials", outcome.trials},
          {"seconds", std::round(outcome.seconds * 10) / 10},
          {"commits", commits}};
}

}  // namespace

std::string cause_phrase(const ProofOutcome& outcome) {
  std::string what;
  if (outcome.proof) {
    constexpr size_t kNamed = 4;
    const std::vector<RevertedDefinition>& all = outcome.proof->definitions;
    Strings names;
    for (size_t i = 0; i < std::min(all.size(), kNamed); ++i)
      names.push_back(name_of_definition(all[i]));
    what = join(names, ", ") +
           (all.size() > kNamed ? fmt::format(" and {} more", all.size() - kNamed) : "");
  } else if (outcome.is_compiled) {
    what = "compiled code";
  } else {
    what = outcome.suspect;
  }
  std::string text = name_of(outcome.certainty) + (what.empty() ? "" : ": " + what);
  if (outcome.operators.empty()) return text;
  return fmt::format("{}; look at {}", text, join(outcome.operators, ", "));
}

std::string render_proof(const Proof& proof, const std::string& bad, const std::string& good,
                         Style style) {
  constexpr size_t kScreenful = 40;
  std::string text = "\n" + printable(claim_of(bad, good)) + "\n\n";
  const Strings lines = lines_of(proof.patch);
  for (size_t i = 0; i < std::min(lines.size(), kScreenful); ++i) {
    const std::string shown = shortened(printable(lines[i]), 116);
    const bool is_edit = shown.starts_with('+') || shown.starts_with('-');
    const Verdict colour = shown.starts_with('+') ? Verdict::kPassed : Verdict::kRegressed;
    text += "  " + (is_edit ? style.paint(shown, colour) : shown) + "\n";
  }
  if (lines.size() > kScreenful)
    text += fmt::format("  The patch has {}.\n", count_of(lines.size() - kScreenful, "more line"));
  if (!proof.commits.empty()) text += "\nThe commits that changed these lines:\n";
  for (const Commit& commit : proof.commits)
    text += printable(fmt::format("  {} {}\n", commit.id.substr(0, 12), commit.subject));
  return text;
}

std::string proof_markdown(const Proof& proof, const std::string& bad, const std::string& good) {
  std::string text = "\n### The proof\n\n" + markdown::text(claim_of(bad, good)) + "\n\n" +
                     markdown::block("diff", join(lines_of(proof.patch), "\n")) +
                     "\nIt was confirmed in new processes, which reached the same checks. It shows "
                     "where the behaviour changed, not that torch is wrong.\n";
  if (!proof.commits.empty()) text += "\nThe commits that changed these lines:\n\n";
  for (const Commit& commit : proof.commits)
    text += fmt::format("- {} {} <{}>\n", commit.id.substr(0, 12), markdown::text(commit.subject),
                        link_to(commit));
  return text;
}

void add_proof_fields(const std::optional<ProofOutcome>& outcome, Json& json) {
  const ProofOutcome known = outcome.value_or(ProofOutcome());
  json["certainty"] = outcome ? Json(name_of(known.certainty)) : Json();
  json["proof"] = known.proof ? proof_to_json(*known.proof, known) : Json();
  json["proof_note"] = text_or_null(known.note);
  json["compiled"] = known.is_compiled;
  json["operators"] = known.operators;
}

}  // namespace torchrepro
