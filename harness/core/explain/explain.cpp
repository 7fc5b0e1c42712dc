#include "explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explain/counterpart.hpp"
#include "explain/hunks.hpp"
#include "judge/failure_signature.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

using Ground = Suspect::Ground;

constexpr double kMuchSuspected = 0.45;  // a weight: worth a search of the tree, and a remark
constexpr double kTelling = 0.6;         // a score
constexpr size_t kMostHunks = 6;
constexpr size_t kMostRemarks = 4;

class Explainer {
 public:
  explicit Explainer(const ExplainRequest& question)
      : question_(&question), good_(*question.good.tree), bad_(*question.bad.tree) {}

  Explanation run() {
    const std::optional<Failure>& failure = question_->failed->judgement.failure;
    if (!question_->is_python) return {.remarks = {remark_on_cpp(failure)}};
    if (failure) follow(*failure);
    Strings compiled;
    if (best_score() < kTelling && !has_missing_name_) compiled = follow_calls();
    keep_the_likeliest();
    explanation_.remarks.resize(std::min(explanation_.remarks.size(), kMostRemarks));
    remark_on_compiled_code(compiled);
    return explanation_;
  }

 private:
  static std::string remark_on_cpp(const std::optional<Failure>& failure) {
    if (failure && !failure->rank)
      return "The change is in LibTorch's headers or libraries; the compiler's output says where.";
    Strings functions;
    std::vector<Frame> frames;
    if (failure) frames = failure->chain.empty() ? failure->stack : failure->chain.front().frames;
    for (auto frame = frames.rbegin(); frame != frames.rend() && functions.size() < 3; ++frame) {
      if (frame->file.find("libtorch") != std::string::npos)
        add_once(functions, shortened(frame->function.substr(0, frame->function.find('(')), 80));
    }
    return "The change is in compiled code, whose source is not installed." +
           (functions.empty() ? "" : " Look for " + join(functions, ", ") + ".");
  }

  void follow(const Failure& failure) {
    if (failure.chain.empty()) {
      examine(suspects_on(failure.stack, bad_));
      return;
    }
    const Chain chain = causes_of(failure);
    const Exception& core = chain.back();
    words_ = words_of(core.message);
    // A wrapper's frames mostly raise it again.
    examine(suspects_on(core.frames, bad_));
    if (failing_files_.empty()) examine(suspects_on(chain.front().frames, bad_));
    // The script's own assert speaks of the script.
    if (core.type != "AssertionError" || !failing_files_.empty())
      examine(suspects_named_in(core.message, good_, bad_));
  }

  // Returns the compiled functions among them.
  Strings follow_calls() {
    const std::vector<Call> calls = question_->calls_on(false);
    examine(suspects_called(calls, failing_files_, good_, false));
    const std::optional<Outcome> outcome = question_->failed->judgement.outcome;
    if (outcome != Outcome::kCrashed && outcome != Outcome::kTimedOut) {
      examine(suspects_called(question_->calls_on(true), failing_files_, bad_, true));
    }
    return compiled_among(calls);
  }

  void examine(const std::vector<Suspect>& suspects) {
    for (const Suspect& suspect : suspects) {
      throw_if_interrupted();
      SourceTree& own = suspect.on_bad_side ? bad_ : good_;
      SourceTree& other = suspect.on_bad_side ? good_ : bad_;
      const bool matters = suspect.weight >= kMuchSuspected;
      if (matters && suspect.ground == Ground::kOnTraceback)
        add_once(failing_files_, suspect.place.file);
      const std::optional<Place> counterpart =
          counterpart_of(suspect.place, own, other, matters && !is_one_of_many(suspect));
      if (counterpart)
        compare(suspect, {.place = suspect.place, .statements = suspect.place.statements()},
                {.place = *counterpart, .statements = counterpart->statements()});
      const bool followed = matters && follow_statement(suspect, counterpart, other);
      if (matters && !followed) remark_on_whereabouts(suspect, counterpart);
    }
  }

  // A search of the whole tree for each would take long.
  bool is_one_of_many(const Suspect& suspect) {
    constexpr int kMostSought = 40;
    return suspect.ground == Ground::kCalled && ++calls_examined_ > kMostSought;
  }

  // For a failing statement that is not to be found in the function's counterpart.
  bool follow_statement(const Suspect& suspect, const std::optional<Place>& counterpart,
                        SourceTree& other) {
    if (!suspect.failing_statement) return false;
    const size_t own = *suspect.failing_statement;
    const Statement& failing = suspect.place.source->statements[own];
    if (counterpart && match_in(*counterpart, failing)) return false;
    std::optional<Match> match;
    if (const PythonSource* source = other.source(suspect.place.file)) {
      match = match_in(
          {.file = suspect.place.file, .source = source, .definition = source->definitions.data()},
          failing);
    }
    if (!match) match = match_anywhere(other, failing);
    if (!match) return false;
    Suspect moved = suspect;
    moved.weight *=
        1.1;  // it shows the old statement beside the new, which the function's diff cannot
    compare(moved, {.place = suspect.place, .statements = {.begin = own, .end = own + 1}},
            {.place = match->place,
             .statements = {.begin = match->statement, .end = match->statement + 1}});
    return true;
  }

  void compare(const Suspect& suspect, const Stretch& own, const Stretch& other) {
    const bool is_newer = suspect.on_bad_side != question_->bad_is_older;
    append(explanation_.hunks, hunks_of({.older = is_newer ? other : own,
                                         .newer = is_newer ? own : other,
                                         .suspect_is_newer = is_newer},
                                        suspect, words_));
  }

  void remark_on_whereabouts(const Suspect& suspect, const std::optional<Place>& counterpart) {
    const Place& place = suspect.place;
    if (suspect.ground == Ground::kCalled || suspect.ground == Ground::kHoldsName) return;
    const std::string& own = (suspect.on_bad_side ? question_->bad : question_->good).label;
    const std::string& other = (suspect.on_bad_side ? question_->good : question_->bad).label;
    std::string remark;
    if (!counterpart) {
      remark = fmt::format("{} is in {} of {}, and has no counterpart in {}.",
                           place.definition->name, place.path(), own, other);
    } else if (suspect.ground == Ground::kNamed &&
               (counterpart->file != place.file ||
                counterpart->definition->name != place.definition->name)) {
      const bool is_newer = suspect.on_bad_side != question_->bad_is_older;
      const Place& from = is_newer ? *counterpart : place;
      const Place& to = is_newer ? place : *counterpart;
      remark = fmt::format(
          "{} moved from {} to {}{}.", from.definition->name, from.path(), to.path(),
          to.definition->name == from.definition->name ? "" : ", as " + to.definition->name);
    }
    if (remark.empty()) return;
    add_once(explanation_.remarks, remark);
    has_missing_name_ = has_missing_name_ || suspect.ground == Ground::kNamed;
  }

  [[nodiscard]] double best_score() const {
    double best = 0;
    for (const Hunk& hunk : explanation_.hunks) best = std::max(best, hunk.score);
    return best;
  }

  void keep_the_likeliest() {
    std::vector<Hunk>& hunks = explanation_.hunks;
    const double least = std::max(best_score() / 4, kTelling / 3);
    std::stable_sort(hunks.begin(), hunks.end(),
                     [](const Hunk& a, const Hunk& b) { return a.score > b.score; });
    std::vector<Hunk> kept;
    for (const Hunk& hunk : hunks) {
      const auto is_same = [&hunk](const Hunk& other) {
        return other.file == hunk.file && (other.line == hunk.line || other.lines == hunk.lines);
      };
      if (hunk.score >= least && kept.size() < kMostHunks &&
          std::none_of(kept.begin(), kept.end(), is_same))
        kept.push_back(hunk);
    }
    hunks = kept;
  }

  void remark_on_compiled_code(Strings compiled) {
    constexpr size_t kMostNames = 12;
    compiled.resize(std::min(compiled.size(), kMostNames));
    const std::string names =
        compiled.empty() ? "" : " The script calls " + join(compiled, ", ") + ".";
    const bool is_weak = best_score() < kTelling && !has_missing_name_;
    if (is_weak && !explanation_.hunks.empty()) {
      explanation_.remarks.push_back(
          "Python code that ran has changed, but no change stands out. It may also be in compiled "
          "code." +
          names);
    } else if (is_weak) {
      explanation_.remarks.push_back(
          "No change stands out in the Python code that ran, so it is probably in compiled code." +
          names);
    } else if (!names.empty()) {
      explanation_.remarks.push_back(
          "No traceback points to these, and the change may be in compiled code." + names);
    }
  }

  const ExplainRequest* question_;
  SourceTree& good_;
  SourceTree& bad_;
  Words words_;
  Strings failing_files_;  // of the innermost frames in torch
  bool has_missing_name_ = false;
  int calls_examined_ = 0;
  Explanation explanation_;
};

}  // namespace

Explanation explain(const ExplainRequest& question) { return Explainer(question).run(); }

}  // namespace torchrepro
