// What stays the same of a failure from one run or version to the next. Users know it as the
// failure's signature; in the code, that is what a manifest documents.
#pragma once

#include <string>
#include <vector>

#include "judge/result.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

// The start of a message, without what varies: paths, addresses, numbers and rank prefixes.
std::string gist_of(const std::string& message);

// The exception that a chain comes down to: the deepest, unless that was only control flow, such
// as the KeyError of a cache miss in whose handler the work was done. `chain` is not empty.
const Exception& core_of(const Chain& chain);

class Symptom {
 public:
  // `result` is a failure.
  explicit Symptom(const Result& result);

  // Whether `other` shows this failure, be it under another wrapper or beside other failed tests.
  [[nodiscard]] bool is_seen_in(const Symptom& other) const;

  // One line, as it was seen.
  [[nodiscard]] const std::string& text() const { return text_; }

  // For `--match`: finds this failure whatever its paths and numbers.
  [[nodiscard]] std::string as_pattern() const;

 private:
  struct Mark {
    std::string type;
    std::string gist;
    std::string place;  // only where the gist says too little

    [[nodiscard]] bool resembles(const Mark& other) const;
  };
  static Mark mark_of(const Exception& exception);

  std::string text_;
  Mark core_;
  std::vector<Mark> links_;  // of its own chain
  std::vector<Mark> others_;
};

// Whether `pattern` is found in the failure: in "Type: message" of any of its exceptions, in its
// message or signal, or, if it raised nothing, in `log`.
bool is_found_in(const Pattern& pattern, const Failure& failure, const std::string& log);

}  // namespace torchrepro
