// What stays the same of a failure from one run or version to the next. Users know it as the
// failure's signature; in the code, that is what a manifest documents.
#pragma once

#include <string>
#include <vector>

#include "types/result.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

// The exception that ended the rank, and then each that it wraps, down to the one that the failure
// comes down to. Those that merely were being handled are left out.
Chain causes_of(const Failure& failure);

class FailureSignature {
 public:
  // `result` is a failure.
  explicit FailureSignature(const Result& result);

  // Whether `other` shows this failure, be it under another wrapper or beside other failed tests.
  [[nodiscard]] bool is_seen_in(const FailureSignature& other) const;

  // One line, as it was seen.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] const std::string& whole_text() const { return text_; }

  // For `--match`: finds this failure whatever its paths and numbers.
  [[nodiscard]] std::string as_pattern() const;

 private:
  struct Mark {
    std::string type;
    std::string normalized;
    std::string place;  // only where the gist says too little

    [[nodiscard]] bool resembles(const Mark& other) const;
  };
  static Mark mark_of(const Exception& exception);

  std::string text_;
  std::vector<Mark> causes_;  // the innermost last; none if all that is known is the ending
  std::vector<Mark> others_;
  std::string ending_;  // the gist of Failure::ending, but with its status
};

// Whether `pattern` is found in the failure: in its signature, in "Type: message" of any of its
// exceptions, or, unless the process itself reported an exception, in `log`.
bool is_found_in(const Pattern& pattern, const Result& failed, const std::string& log);

}  // namespace torchrepro
