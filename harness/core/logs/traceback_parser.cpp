#include "logs/traceback_parser.hpp"

#include <algorithm>

#include "util/pattern.hpp"

namespace torchrepro {

void TracebackParser::read(const std::string& line) {
  // Python's, pytest's and IPython's.
  static const Pattern frame(
      R"re((?:", line \d+,|\.py:\d+:|File \S.*:\d+,) in (?:[\w.]+\.)?([\w<>]+))re");
  if (has_ended_ && !leads_on_) *this = {};
  if (const size_t at = line.find(kTracebackHeading); at != std::string::npos) {
    // Processes without tags may print theirs at the same time.
    if (open_ == 0) *this = {};
    ++open_;
    has_heading_ = true;
    // torchrun's summary and DataLoader label the heading, and IPython puts the class before it.
    const size_t label = std::min(line.find("traceback : "), line.find("Original Traceback"));
    margin_ = line.ends_with(':') ? std::min(at, label) : 0;
  } else if (frame.found_in(line)) {
    frames_.push_back({.function = frame.all_in(line).front()});
    idle_ = 0;
  } else if (!read_pytests_layout(line)) {
    read_other(line);
  }
  leads_on_ = line.ends_with(':');
}

// Returns whether the line is pytest's.
bool TracebackParser::read_pytests_layout(const std::string& line) {
  static const Pattern failed_test(R"((^|\s)_{3,} \S.* _{3,}$)");
  static const Pattern section(R"((^|\s)(={3,} .* ={3,}|-{3,} Captured .* -{3,})$)");
  static const Pattern next_exception("The above exception was|During handling of the above");
  static const Pattern next_frame(R"((_ ){10})");
  static const Pattern definition(R"(\sdef (\w+)\()");
  if (failed_test.found_in(line) || (in_pytest_ && next_exception.found_in(line))) {
    *this = {};
    has_heading_ = in_pytest_ = awaits_def_ = true;
  } else if (section.found_in(line)) {
    *this = {};
    return true;
  } else if (in_pytest_ && next_frame.found_in(line)) {
    awaits_def_ = true;
  } else if (awaits_def_ && definition.found_in(line)) {
    frames_.push_back({.function = definition.all_in(line).front()});
    awaits_def_ = false;
  }
  return in_pytest_;
}

void TracebackParser::read_other(const std::string& line) {
  static const Pattern outdented_exception(R"(^[\w.<>]+(:|$))");
  static const Pattern any_exception(R"(\w(Error|Exception): )");
  if (open_ > 0) {
    if (line.size() > margin_ && outdented_exception.found_in(line.substr(margin_)))
      has_ended_ = --open_ == 0;
  } else if (!frames_.empty()) {
    has_ended_ = has_ended_ || any_exception.found_in(line) || ++idle_ > kMostMessageLines;
  }
}

}  // namespace torchrepro
