#include "judge/failure_signature.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/normalize_message.hpp"
#include "judge/rewording.hpp"
#include "logs/traceback.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

bool says_little(const std::string& normalized) {
  static const Pattern filler(
      R"(\b(assert|[Tt]rue|[Ff]alse|None|is|not|in|tensor)\b|^(Tensor-likes|Scalars) are not \w+!)");
  static const Pattern word(R"(\pL\pL)");
  return !word.found_in(filler.erase_from(normalized));
}

// Names a library's function, since its lines move between versions, or else the user's own line.
std::string place_of(const Exception& exception) {
  static const Pattern checker("/(torch/testing|numpy/testing|unittest|_pytest)/");
  static const Pattern library(R"(/torch/|-packages/|/lib/python\d)");
  for (const Frame& frame : std::vector(exception.frames.rbegin(), exception.frames.rend())) {
    if (checker.found_in(frame.file)) continue;
    if (frame.line == 0 || library.found_in(frame.file)) return frame.function;
    return fmt::format("{}:{}", fs::path(frame.file).filename().string(), frame.line);
  }
  return "";
}

// Whether `wrapper` quotes `inner`, as "KeyError: 'x'" or by repeating a first line of many words.
bool quotes(const Exception& wrapper, const Exception& inner) {
  const std::string line = first_line(inner.message);
  const bool is_phrase = line.find(' ') != std::string::npos;
  return !line.empty() &&
         wrapper.message.find(is_phrase ? line : inner.type + ": " + line) != std::string::npos;
}

Chain causes_in(const Chain& chain) {
  Chain causes;
  for (const Exception& link : chain) {
    if (causes.empty() || !link.handled || quotes(causes.back(), link)) causes.push_back(link);
  }
  // A traceback that a message quotes came from another process, so the chain does not have it.
  const std::vector<Chain> quoted =
      causes.empty() ? std::vector<Chain>() : tracebacks_in(causes.back().message);
  if (!quoted.empty()) append(causes, causes_in(quoted.front()));
  return causes;
}

// Normalises only the text after the colon, because the exit status is a number that matters.
std::string normalize_ending(const std::string& ending) {
  const size_t words = std::min(ending.find(':'), ending.size());
  return ending.substr(0, words) + normalize_message(ending.substr(words));
}

}  // namespace

bool is_about_numbers(const Failure& failure) {
  static const Pattern numbers(
      R"((?i)close|almost|approx|toleran|tensor|\d\.\d|^$|^False is not true)");
  return !failure.check.empty() ||
         (failure.type.ends_with("AssertionError") && numbers.found_in(failure.message));
}

Chain causes_of(const Failure& failure) {
  // The chain may start with a consequence of the failure, such as the loss of a peer.
  const auto is_own = [&failure](const Exception& link) {
    return link.type == failure.type && link.message == failure.message;
  };
  const auto own = std::ranges::find_if(failure.chain, is_own);
  return causes_in(own == failure.chain.end() ? failure.chain : Chain(own, failure.chain.end()));
}

std::vector<Frame> frames_of(const std::optional<Failure>& failure) {
  if (!failure) return {};
  if (failure->chain.empty()) return failure->stack;
  std::vector<Frame> frames;
  for (const Exception& link : causes_of(*failure)) append(frames, link.frames);
  return frames;
}

bool FailureSignature::Cause::resembles(const Cause& other) const {
  if (type != other.type || place != other.place) return false;
  if (normalized == other.normalized) return true;
  // Releases add words before and after a message, so one message may contain the other.
  const auto [shorter, longer] =
      std::ranges::minmax(normalized, other.normalized, {}, std::ranges::size);
  constexpr int kFewestSpaces = 3;
  const size_t at = longer.find(shorter);
  if (type.empty() || at == std::string::npos || std::ranges::count(shorter, ' ') < kFewestSpaces)
    return false;
  static const Pattern splits_a_word(R"(^\w\w)");
  return !splits_a_word.found_in(longer.substr(at + shorter.size() - 1));
}

FailureSignature::Cause FailureSignature::cause_of(const Exception& exception) {
  const std::string normalized = normalize_message(exception.message);
  return {.type = exception.type,
          .normalized = normalized,
          .place = says_little(normalized) ? place_of(exception) : ""};
}

FailureSignature::FailureSignature(std::optional<Outcome> outcome, const Failure& failure) {
  text_ = failure.summary();
  for (const Chain& other : failure.others) {
    for (const Exception& link : causes_in(other)) others_.push_back(cause_of(link));
  }
  if (!failure.chain.empty()) {
    const Chain causes = causes_of(failure);
    for (const Exception& link : causes) causes_.push_back(cause_of(link));
    innermost_ = causes.back();
    const std::string opening = opening_of(causes.back().message);
    const std::string& place = causes_.back().place;
    text_ = causes.back().type + (opening.empty() ? "" : ": " + opening) +
            (place.empty() ? "" : " (in " + place + ")");
    if (failure.ending.find(':') != std::string::npos) text_ += "; then " + failure.ending;
    ending_ = normalize_ending(failure.ending);
  } else if (outcome == Outcome::kWrongResult) {
    causes_ = {{.type = failure.type, .normalized = failure.check, .place = "a check"}};
  } else if (outcome == Outcome::kCrashed) {
    causes_ = {{.normalized = failure.signal}};
  } else if (outcome == Outcome::kTimedOut) {
    causes_ = {{.normalized = "still running"}};
  } else if (outcome == Outcome::kBuildFailed) {
    static const Pattern where(R"(^.*?(error: |undefined ))");
    text_ = opening_of(text_);
    causes_ = {{.normalized = normalize_message(where.replace_in(text_, "\\1"))}};
  } else {
    text_ = opening_of(failure.message);
    ending_ = normalize_ending(failure.message);
  }
}

std::string FailureSignature::key() const {
  if (causes_.empty()) return ending_;
  return join({causes_.back().type, causes_.back().normalized, causes_.back().place}, "\n");
}

std::string FailureSignature::text() const { return shortened(text_, 300); }

bool FailureSignature::is_seen_in(const FailureSignature& other) const {
  if (causes_.empty() || other.causes_.empty())
    return causes_.size() == other.causes_.size() && ending_ == other.ending_;
  if (!ending_.empty() && !other.ending_.empty() && ending_ != other.ending_) return false;
  const auto holds = [](const std::vector<Cause>& causes, const Cause& wanted) {
    return std::ranges::any_of(causes, [&](const Cause& cause) { return cause.resembles(wanted); });
  };
  return holds(other.causes_, causes_.back()) || holds(causes_, other.causes_.back()) ||
         holds(other.others_, causes_.back());
}

bool FailureSignature::is_reworded_in(const FailureSignature& other) const {
  return innermost_ && other.innermost_ && ending_ == other.ending_ &&
         is_rewording(*innermost_, *other.innermost_);
}

std::string FailureSignature::as_pattern() const {
  if (causes_.empty()) return pattern_for(ending_);
  const Cause& innermost = causes_.back();
  std::string pattern = innermost.type +
                        (innermost.type.empty() || innermost.normalized.empty() ? "" : ": .*") +
                        pattern_for(innermost.normalized);
  if (!innermost.place.empty() && innermost.place != "a check")
    pattern += ".*" + pattern_for("(in " + innermost.place + ")");
  return ending_.find(':') == std::string::npos ? pattern : pattern + ".*" + pattern_for(ending_);
}

bool is_found_in(const Pattern& pattern, const Result& failed, const std::string& log) {
  const Failure& failure = failed.judgement.failure.value();
  Chain all = failure.chain;
  for (const Chain& other : failure.others) append(all, other);
  all.push_back({.type = failure.type, .message = failure.message});
  const auto is_in = [&pattern](const Exception& link) {
    return pattern.found_in(link.message) || pattern.found_in(link.type + ": " + link.message) ||
           pattern.found_in(link.type + ": " + opening_of(link.message));
  };
  const bool was_reported = !failure.chain.empty() && failure.ending.empty();
  return std::ranges::any_of(all, is_in) ||
         pattern.found_in(FailureSignature(failed).whole_text()) ||
         (!was_reported && !log.empty() && pattern.found_in(log));
}

}  // namespace torchrepro
