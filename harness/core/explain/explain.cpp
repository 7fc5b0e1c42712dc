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

using Reason = Suspect::Reason;

// A suspect of at least this weight is searched for in the whole tree, and gets a remark.
constexpr double kHighWeight = 0.45;
// If no hunk has at least this score, the functions that the target calls are compared too.
constexpr double kStrongScore = 0.6;
constexpr size_t kMaxHunks = 6;
constexpr size_t kMaxRemarks = 4;

class Explainer {
 public:
  explicit Explainer(const ExplainRequest& request)
      : request_(&request), good_(*request.good.tree), bad_(*request.bad.tree) {}

  Explanation run() {
    const std::optional<Failure>& failure = request_->failed->judgement.failure;
    if (!request_->is_python) return {.remarks = {remark_on_cpp(failure)}};
    if (failure) follow(*failure);
    const bool is_pointed_to = best_score() >= kStrongScore || has_missing_name_;
    if (!is_pointed_to && request_->implicated.empty()) follow_calls();
    weigh_by_trials();
    keep_the_likeliest();
    explanation_.stands_out = best_score() >= kStrongScore || has_missing_name_;
    explanation_.remarks.resize(std::min(explanation_.remarks.size(), kMaxRemarks));
    remark_on_syntax_errors(request_->good);
    remark_on_syntax_errors(request_->bad);
    return explanation_;
  }

 private:
  static std::string remark_on_cpp(const std::optional<Failure>& failure) {
    if (failure && !failure->rank)
      return "The change is in LibTorch's headers or libraries; the compiler's output says where.";
    std::vector<Frame> frames;
    if (failure) frames = failure->chain.empty() ? failure->stack : failure->chain.front().frames;
    const Strings functions = libtorch_functions_in(frames);
    return "The change is in LibTorch, whose source is not installed." +
           (functions.empty() ? "" : " Look for " + join(functions, ", ") + ".");
  }

  void follow(const Failure& failure) {
    if (failure.chain.empty()) {
      examine(suspects_on(failure.stack, bad_));
      return;
    }
    const Chain chain = causes_of(failure);
    const Exception& cause = chain.back();
    words_ = words_of(cause.message);
    // The root cause comes first, because the frames of a wrapping exception mostly just re-raise.
    examine(suspects_on(cause.frames, bad_));
    if (failing_files_.empty()) examine(suspects_on(chain.front().frames, bad_));
    // The message of an assert in the script itself names nothing in torch.
    if (cause.type != "AssertionError" || !failing_files_.empty())
      examine(suspects_named_in(cause.message, good_, bad_));
  }

  void follow_calls() {
    examine(suspects_called(request_->calls_on(false), failing_files_, good_, false));
    examine(suspects_called(request_->calls_on(true), failing_files_, bad_, true));
  }

  // Puts first the definitions whose revert helped, and last those whose revert did nothing.
  void weigh_by_trials() {
    for (const RevertedDefinition& each : request_->implicated) {
      if (each.action != "replaced") continue;
      for (const Place& place : bad_.definitions_in(each.file, each.name))
        examine({{.reason = Reason::kCalled, .place = place}});
    }
    for (Hunk& hunk : explanation_.hunks) {
      const auto holds_it = [&hunk](const RevertedDefinition& each) {
        return hunk.file == "torch/" + each.file &&
               (hunk.function + ".").starts_with(each.name + ".");
      };
      constexpr double kAboveAnyGuess = 100;
      if (std::ranges::any_of(request_->implicated, holds_it)) {
        hunk.score += kAboveAnyGuess;
      } else if (std::ranges::any_of(request_->ruled_out, holds_it)) {
        hunk.score = std::min(hunk.score, kStrongScore / 2);
        hunk.why += ", but reverting it does not help";
      }
    }
  }

  void examine(const std::vector<Suspect>& suspects) {
    for (const Suspect& suspect : suspects) {
      throw_if_interrupted();
      SourceTree& own = suspect.on_bad_side ? bad_ : good_;
      SourceTree& other = suspect.on_bad_side ? good_ : bad_;
      const bool has_high_weight = suspect.weight >= kHighWeight;
      if (has_high_weight && suspect.reason == Reason::kOnTraceback)
        add_once(failing_files_, suspect.place.file);
      const std::optional<Place> counterpart = counterpart_of(
          suspect.place, own, other, has_high_weight && !exceeds_search_limit(suspect));
      if (counterpart)
        compare(suspect, {.place = suspect.place, .statements = suspect.place.statements()},
                {.place = *counterpart, .statements = counterpart->statements()});
      const bool followed = has_high_weight && follow_statement(suspect, counterpart, other);
      // The definition may well be in a file that could not be parsed.
      const bool is_unknown = !counterpart && other.syntax_errors().contains(suspect.place.file);
      if (has_high_weight && !followed && !is_unknown)
        remark_if_moved_or_missing(suspect, counterpart);
    }
  }

  // Searching the whole tree for every called function would take too long.
  bool exceeds_search_limit(const Suspect& suspect) {
    constexpr int kMaxSearches = 40;
    return suspect.reason == Reason::kCalled && ++calls_examined_ > kMaxSearches;
  }

  // If the function's counterpart lacks the failing statement, looks for that statement elsewhere.
  // Returns whether it was found there.
  bool follow_statement(const Suspect& suspect, const std::optional<Place>& counterpart,
                        SourceTree& other) {
    if (!suspect.failing_statement) return false;
    const size_t own = *suspect.failing_statement;
    const Statement& failing = suspect.place.source->statements[own];
    if (counterpart && match_in(*counterpart, failing)) return false;
    std::optional<StatementMatch> match;
    if (const PythonSource* source = other.source(suspect.place.file)) {
      match = match_in(
          {.file = suspect.place.file, .source = source, .definition = source->definitions.data()},
          failing);
    }
    if (!match) match = match_anywhere(other, failing);
    if (!match) return false;
    Suspect moved = suspect;
    // This hunk outranks the function's own, because it shows the old statement beside the new.
    moved.weight *= 1.1;
    compare(moved, {.place = suspect.place, .statements = {.begin = own, .end = own + 1}},
            {.place = match->place,
             .statements = {.begin = match->statement, .end = match->statement + 1}});
    return true;
  }

  void compare(const Suspect& suspect, const StatementRange& own, const StatementRange& other) {
    const bool is_newer = suspect.on_bad_side != request_->bad_is_older;
    append(explanation_.hunks, hunks_of({.older = is_newer ? other : own,
                                         .newer = is_newer ? own : other,
                                         .suspect_is_newer = is_newer},
                                        suspect, words_));
  }

  void remark_if_moved_or_missing(const Suspect& suspect, const std::optional<Place>& counterpart) {
    const Place& place = suspect.place;
    if (suspect.reason == Reason::kCalled || suspect.reason == Reason::kHoldsName) return;
    const std::string& own = (suspect.on_bad_side ? request_->bad : request_->good).label;
    const std::string& other = (suspect.on_bad_side ? request_->good : request_->bad).label;
    std::string remark;
    if (!counterpart) {
      remark = fmt::format("{} is in {} of {}, and has no counterpart in {}.",
                           place.definition->name, place.path(), own, other);
    } else if (suspect.reason == Reason::kNamed &&
               (counterpart->file != place.file ||
                counterpart->definition->name != place.definition->name)) {
      const bool is_newer = suspect.on_bad_side != request_->bad_is_older;
      const Place& from = is_newer ? *counterpart : place;
      const Place& to = is_newer ? place : *counterpart;
      remark = fmt::format(
          "{} moved from {} to {}{}.", from.definition->name, from.path(), to.path(),
          to.definition->name == from.definition->name ? "" : ", as " + to.definition->name);
    }
    if (remark.empty()) return;
    add_once(explanation_.remarks, remark);
    has_missing_name_ = has_missing_name_ || suspect.reason == Reason::kNamed;
  }

  [[nodiscard]] double best_score() const {
    double best = 0;
    for (const Hunk& hunk : explanation_.hunks) best = std::max(best, hunk.score);
    return best;
  }

  void keep_the_likeliest() {
    std::vector<Hunk>& hunks = explanation_.hunks;
    const double least = std::max(best_score() / 4, kStrongScore / 3);
    std::ranges::stable_sort(hunks, std::greater(), &Hunk::score);
    std::vector<Hunk> kept;
    for (const Hunk& hunk : hunks) {
      const auto is_same = [&hunk](const Hunk& other) {
        return other.file == hunk.file && (other.line == hunk.line || other.lines == hunk.lines);
      };
      if (hunk.score >= least && kept.size() < kMaxHunks && std::ranges::none_of(kept, is_same))
        kept.push_back(hunk);
    }
    hunks = kept;
  }

  void remark_on_syntax_errors(const TorchSource& torch) {
    for (const auto& [file, error] : torch.tree->syntax_errors()) {
      explanation_.remarks.push_back(
          fmt::format("torch/{} of {} is not valid Python ({}), so it was not compared.", file,
                      torch.label, error));
    }
  }

  const ExplainRequest* request_;
  SourceTree& good_;
  SourceTree& bad_;
  WordWeights words_;
  Strings failing_files_;  // These files hold the innermost frames in torch.
  bool has_missing_name_ = false;
  int calls_examined_ = 0;
  Explanation explanation_;
};

}  // namespace

Strings libtorch_functions_in(const std::vector<Frame>& frames) {
  Strings functions;
  for (auto frame = frames.rbegin(); frame != frames.rend() && functions.size() < 3; ++frame) {
    if (frame->file.find("libtorch") != std::string::npos)
      add_once(functions, shortened(frame->function.substr(0, frame->function.find('(')), 80));
  }
  return functions;
}

Explanation explain(const ExplainRequest& request) { return Explainer(request).run(); }

}  // namespace torchrepro
