// Finds exceptions in a log as people meet it: with ranks interleaved, behind the prefixes of a CI
// service or a launcher, or in pytest's or IPython's layout.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "types/observation.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

struct LogLine {
  size_t number = 0;  // from 1
  std::string text;   // without the prefixes that are known
};

struct LoggedException {
  size_t line = 0;
  Exception exception;     // with the first line of its message, and the frames that the log shows
  std::string sequel;      // the lines after that, since nothing marks where a message ends
  bool is_traced = false;  // by Python, so a function that is not among the frames was not running
};

class Log {
 public:
  explicit Log(std::string_view content);

  // Of the classes with these names, given without their modules.
  [[nodiscard]] std::vector<LoggedException> exceptions(const std::set<std::string>& types) const;

  [[nodiscard]] std::optional<LogLine> first_line_with(const Pattern& pattern) const;

 private:
  std::vector<std::vector<LogLine>> streams_;  // one for each process that tags its lines
};

}  // namespace torchrepro
