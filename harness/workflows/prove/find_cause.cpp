#include "prove/find_cause.hpp"

#include <fmt/format.h>

#include "explain/explain.hpp"
#include "judge/failure_signature.hpp"
#include "proof/revert_search.hpp"
#include "prove/blame_commits.hpp"
#include "prove/operators.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

std::vector<RevertedDefinition> definitions_of(const Changes& changes) {
  std::vector<RevertedDefinition> definitions;
  for (const SourceChange* change : changes) add_once(definitions, change->definition());
  return definitions;
}

class CauseFinder {
 public:
  CauseFinder(const CauseRequest& request, Runner& runner, Status& status)
      : request_(&request), runner_(&runner), status_(&status) {}

  FoundCause run() {
    ProofOutcome& outcome = found_.outcome;
    if (request_->bad.target->language == Language::kCpp) {
      outcome.note = "A proof reverts torch's Python, which a C++ target does not run.";
    } else if (request_->settings.budget <= 0) {
      outcome.note = "No proof was tried, since --proof-budget is 0.";
    } else {
      guarded([this] { prove(); },
              [&](const std::string& why) { outcome.note = "No proof could be tried: " + why; });
    }
    guarded([this] { found_.explanation = explain_change(); },
            [this](const std::string& why) {
              found_.explanation.remarks = {"The sources cannot be compared: " + why};
            });
    if (outcome.proof) {
      outcome.certainty = Certainty::kProved;
      found_.explanation.remarks.push_back(
          fmt::format("The proof reverts {}.", outcome.proof->definitions.front().name));
    } else if (outcome.is_compiled || found_.explanation.stands_out) {
      outcome.certainty = Certainty::kLikely;
      const std::vector<Hunk>& hunks = found_.explanation.hunks;
      if (!hunks.empty()) outcome.suspect = hunks.front().function + " in " + hunks.front().file;
    } else if (!found_.explanation.hunks.empty()) {
      found_.explanation.remarks.emplace_back(
          "Python that ran has changed, but no change stands out.");
    }
    return found_;
  }

 private:
  // The boundary has been found, and is worth reporting whatever goes wrong here.
  static void guarded(const std::function<void()>& work,
                      const std::function<void(const std::string&)>& on_error) {
    try {
      work();
    } catch (const Error& problem) {
      throw_if_interrupted();
      on_error(problem.what());
    }
  }

  EditedTorchRunner& trials() {
    if (!trials_) trials_.emplace(*request_, *runner_, *status_);
    return *trials_;
  }

  // Returns the text of the innermost line of the target's own that led to the failure.
  std::string own_failing_line() {
    const std::vector<Frame>& own = trials().bad_run().trace.reached;
    std::string text;
    for (const Frame& frame : frames_of(request_->failed.judgement.failure)) {
      if (std::ranges::find(own, frame.file, &Frame::file) != own.end())
        text = line_of_file(frame.file, frame.line);
    }
    return text;
  }

  void prove() {
    ProofOutcome& outcome = found_.outcome;
    outcome.note = trials().obstacle();
    if (!outcome.note.empty()) return;
    const Activity searching(*status_, fmt::format("searching for the cause, for up to {} s",
                                                   request_->settings.budget));
    ChangeIndex index(trials().sources(), trials().good_run().trace, trials().bad_run().trace);
    const RevertFindings findings = search_reverts({.failure = request_->failed.judgement.failure,
                                                    .own_line = own_failing_line(),
                                                    .budget = request_->settings.budget},
                                                   index, trials());
    outcome.trials = findings.trials;
    outcome.seconds = trials().seconds_used();
    if (findings.revert) {
      write_proof(*findings.revert, index);
    } else {
      lead_ = definitions_of(findings.lead);
      ruled_out_ = definitions_of(findings.ruled_out);
      say_why_unproved(findings, index.unparsed_files());
    }
  }

  void write_proof(const Revert& revert, ChangeIndex& index) {
    Changes supports = revert.with_supports;
    std::erase_if(supports, [&revert](const auto* each) { return contains(revert.causes, each); });
    Proof proof{
        .definitions = definitions_of(revert.causes),
        .supporting = definitions_of(supports),
        .patch = trials().sources().patch_for(edited_files(revert.with_supports, index.sources())),
        .patch_file = request_->patch_file,
        .is_minimal = revert.is_minimal};
    write_file(proof.patch_file, proof.patch);
    std::string& note = found_.outcome.note;
    if (!revert.is_minimal) note = "The time ran out before the set was as small as it can be.";
    if (!request_->settings.clone.empty() && request_->commits) {
      const Activity reading(*status_, "looking for the commits that made the change");
      guarded(
          [&] {
            proof.commits = commits_behind(revert.causes, index, request_->bad_is_older,
                                           *request_->commits, request_->settings.clone);
          },
          [&](const std::string& why) { note = trim(note + " The commits are unknown: " + why); });
    }
    found_.outcome.proof = std::move(proof);
  }

  void say_why_unproved(const RevertFindings& findings, const Strings& unparsed) {
    ProofOutcome& outcome = found_.outcome;
    const size_t changed = findings.candidates.size();
    const bool is_complete =
        !findings.ran_out_of_time && unparsed.empty() && findings.objection.empty();
    const bool reads_version = trials().bad_run().trace.is_named_by_target("__version__");
    if (is_complete && findings.is_all_ruled_out) {
      outcome.operators = suspected_operators(*request_, trials(), *runner_, *status_);
      const bool calls_changed_python = std::ranges::any_of(
          findings.candidates,
          [](const SourceChange* each) { return each->kind == SourceChange::Kind::kFunction; });
      outcome.is_compiled = !calls_changed_python && !outcome.operators.empty();
      outcome.note =
          !calls_changed_python
              ? "None of the Python functions that the target calls in torch has changed."
              : fmt::format(
                    "The target runs {} of torch's Python, and reverting {} changes nothing.",
                    count_of(changed, "changed definition"), changed == 1 ? "it" : "them all");
      if (reads_version) outcome.note += " It reads `__version__`, and may act on that.";
      return;
    }
    outcome.note = fmt::format(
        "No revert made the target pass in {}. It runs {}, of which {} ruled out.",
        count_of(findings.trials, "trial"), count_of(changed, "changed definition"),
        findings.ruled_out.size() == 1 ? "1 was"
                                       : fmt::format("{} were", findings.ruled_out.size()));
    if (!findings.objection.empty()) outcome.note = findings.objection + " No other revert helped.";
    if (!lead_.empty()) {
      outcome.note += fmt::format(" With {} reverted, it gets past the failure, and fails later.",
                                  lead_.front().name);
    }
    if (!unparsed.empty()) outcome.note += " torch/" + unparsed.front() + " is not valid Python.";
    if (findings.ran_out_of_time) outcome.note += " A higher --proof-budget may find a proof.";
  }

  std::vector<Call> calls_on(bool bad_side) {
    std::vector<Call> calls;
    for (const auto& [file, own] :
         (bad_side ? trials().bad_run() : trials().good_run()).trace.calls)
      std::ranges::copy_if(own, std::back_inserter(calls), &Call::depth);
    return calls;
  }

  [[nodiscard]] TorchSource source_of(const Cell& cell, bool is_bad) const {
    if (trials_)
      return {.label = cell.torch->label,
              .tree = (is_bad ? trials_->bad() : trials_->good()).tree()};
    if (!cell.torch->environment) throw Error(cell.torch->error);
    const Environment& environment = cell.environment();
    return {.label = cell.torch->label,
            .tree = std::make_shared<InstalledSourceTree>(environment.torch_folder,
                                                          environment.interpreter)};
  }

  Explanation explain_change() {
    const std::optional<Proof>& proof = found_.outcome.proof;
    return explain({.good = source_of(request_->good, false),
                    .bad = source_of(request_->bad, true),
                    .bad_is_older = request_->bad_is_older,
                    .failed = &request_->failed,
                    .is_python = request_->bad.target->language != Language::kCpp,
                    .implicated = proof ? proof->definitions : lead_,
                    .ruled_out = ruled_out_,
                    .calls_on = std::bind_front(&CauseFinder::calls_on, this)});
  }

  const CauseRequest* request_;
  Runner* runner_;
  Status* status_;
  std::optional<EditedTorchRunner> trials_;
  std::vector<RevertedDefinition> lead_;
  std::vector<RevertedDefinition> ruled_out_;
  FoundCause found_;
};

}  // namespace

FoundCause find_cause(const CauseRequest& request, Runner& runner, Status& status) {
  return CauseFinder(request, runner, status).run();
}

}  // namespace torchrepro
