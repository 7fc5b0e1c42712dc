// A signature is the part of an observed failure that stays the same between runs and versions.
#pragma once

#include <string>
#include <vector>

#include "types/result.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

// Returns the exception that ended the rank, and then each that it wraps, down to the innermost
// cause. Exceptions that were only being handled at the time are left out.
Chain causes_of(const Failure& failure);

// Returns the frames of a failure's exceptions, or else of its stack. The innermost is last.
std::vector<Frame> frames_of(const std::optional<Failure>& failure);

// Whether a check or an assertion failed, which it may have done because numbers changed.
bool is_about_numbers(const Failure& failure);

class FailureSignature {
 public:
  // `result` must have a failure.
  explicit FailureSignature(const Result& result)
      : FailureSignature(result.judgement.outcome, result.judgement.failure.value()) {}
  explicit FailureSignature(const TestFailure& failed)
      : FailureSignature(failed.outcome, failed.failure) {}

  // Returns a text that is the same for failures with the same innermost cause.
  [[nodiscard]] std::string key() const;

  // Whether `other` shows this failure, even under another wrapper or beside other failed tests.
  [[nodiscard]] bool is_seen_in(const FailureSignature& other) const;

  // Whether `other` is this failure in other words. See is_rewording().
  [[nodiscard]] bool is_reworded_in(const FailureSignature& other) const;

  // These two return the failure in one line, as it was seen. The first shortens a long line.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] const std::string& whole_text() const { return text_; }

  // Returns a pattern for `--match` that finds this failure whatever its paths and numbers are.
  [[nodiscard]] std::string as_pattern() const;

 private:
  struct Cause {
    std::string type;
    std::string normalized;
    std::string place;  // This is set only if the normalised message says too little.

    [[nodiscard]] bool resembles(const Cause& other) const;
  };
  static Cause cause_of(const Exception& exception);
  FailureSignature(std::optional<Outcome> outcome, const Failure& failure);

  std::string text_;
  std::optional<Exception> innermost_;
  std::vector<Cause> causes_;  // The innermost is last. This is empty if only the ending is known.
  std::vector<Cause> others_;
  std::string ending_;  // This is Failure::ending, normalised except for the exit status.
};

// Whether `pattern` is found in the failure: in its signature, in "Type: message" of any of its
// exceptions, or, unless the process itself reported an exception, in `log`.
bool is_found_in(const Pattern& pattern, const Result& failed, const std::string& log);

}  // namespace torchrepro
