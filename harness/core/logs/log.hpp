// Finds exceptions in a user's log. The log may have ranks interleaved, the prefixes of a CI
// service or a launcher on its lines, or tracebacks in pytest's or IPython's layout.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "types/observation.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

struct LogLine {
  size_t number = 0;  // counted from 1
  std::string text;   // without its timestamp and process prefix
};

struct LoggedException {
  size_t line = 0;
  // It has only the first line of its message, and the frames that the log shows.
  Exception exception;
  // These lines may be the rest of the message, since nothing marks where a message ends.
  std::string following_lines;
  // If the log has the whole Python traceback, a function that is not in it was not running.
  bool has_all_frames = false;
};

class Log {
 public:
  // The content of a file must go through decode_text() first.
  explicit Log(std::string_view text);

  // Returns the exceptions of these classes in the order of the log. `types` have no module.
  [[nodiscard]] std::vector<LoggedException> exceptions(const std::set<std::string>& types) const;

  [[nodiscard]] std::optional<LogLine> first_line_with(const Pattern& pattern) const;

 private:
  std::vector<std::vector<LogLine>> streams_;  // There is one stream for each process prefix.
};

}  // namespace torchrepro
