#include "judge/reduced_failure.hpp"

namespace torchrepro {

ReducedFailure::ReducedFailure(const Result& failed, const std::string& source, std::string name,
                               std::optional<Pattern> match)
    : name_(std::move(name)),
      match_(std::move(match)),
      own_check_(own_check_in(failed, source)),
      key_(key_of(failed)) {}

// Returns the script's line that asserted or raised, with the condition that it is under.
std::string ReducedFailure::own_check_in(const Result& failed, const std::string& source) const {
  static const Pattern checker("/(torch/testing|numpy/testing|unittest)/");
  static const Pattern checks(R"(\bassert|^raise\b)");
  const Failure& failure = failed.judgement.failure.value();
  if (failure.chain.empty()) return "";
  std::vector<Frame> frames = causes_of(failure).back().frames;
  std::erase_if(frames, [](const Frame& each) { return checker.found_in(each.file); });
  const Strings lines = lines_of(source);
  if (frames.empty() || fs::path(frames.back().file).filename() != name_ ||
      frames.back().line < 1 || frames.back().line > std::ssize(lines))
    return "";
  const size_t at = frames.back().line - 1;
  const std::string line = trim(lines[at]);
  if (!checks.found_in(line)) return "";
  const bool is_conditional =
      line.starts_with("raise") && at > 0 && trim(lines[at - 1]).starts_with("if ");
  return is_conditional ? trim(lines[at - 1]) + "\n" + line : line;
}

// The script's lines move as it shrinks, so they are left out of the signature.
std::string ReducedFailure::key_of(Result failed) const {
  Failure& failure = failed.judgement.failure.value();
  for (Exception& link : failure.chain) {
    for (Frame& frame : link.frames) {
      if (fs::path(frame.file).filename() == name_) frame.line = 1;
    }
  }
  std::string raised_in;
  if (!failure.chain.empty()) {
    const std::vector<Frame> frames = causes_of(failure).back().frames;
    if (!frames.empty() && frames.back().file.find("/torch/") != std::string::npos)
      raised_in = frames.back().function;
  }
  const FailureSignature signature(failed);
  // Sizes may shrink, but "got 0" is another mistake than "got 5.0". A check prints any values.
  static const Pattern zero(R"((^|[^\w.])0(\.0+)?($|[^\w.]|\.$))");
  static const Pattern fraction(R"(\d\.\d)");
  const std::string text = is_about_numbers(failure) ? "" : signature.whole_text();
  return join({signature.key(), raised_in, zero.found_in(text) ? "zero" : "",
               fraction.found_in(text) ? "fraction" : ""},
              "\n");
}

bool ReducedFailure::can_show_in(const std::string& source) const {
  static const Pattern indentation(R"((?m)^ +)");
  return own_check_.empty() ||
         ("\n" + indentation.erase_from(source) + "\n").find("\n" + own_check_ + "\n") !=
             std::string::npos;
}

bool ReducedFailure::is_shown_by(const Result& result, const std::string& source,
                                 const std::string& log) const {
  if (!result.judgement.outcome || !result.judgement.failure) return false;
  if (match_) return is_found_in(*match_, result, log);
  return key_of(result) == key_ && own_check_in(result, source) == own_check_;
}

}  // namespace torchrepro
