// Follows a log line by line, and knows the frames of the traceback that the last line belongs to.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/observation.hpp"

namespace torchrepro {

inline constexpr std::string_view kTracebackHeading = "Traceback (most recent call last)";
inline constexpr size_t kMostMessageLines = 30;  // lines

class TracebackParser {
 public:
  void read(const std::string& line);

  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

  // Whether they go back to the traceback's heading, so that none is missing.
  [[nodiscard]] bool is_whole() const { return has_heading_ && !frames_.empty(); }

 private:
  bool read_pytests_layout(const std::string& line);
  void read_other(const std::string& line);

  std::vector<Frame> frames_;
  int open_ = 0;  // tracebacks that have not come to their exception
  size_t margin_ = 0;
  size_t idle_ = 0;
  bool has_heading_ = false;
  bool has_ended_ = false;
  bool leads_on_ = false;  // the last line announced another, as a wrapper's message does
  bool in_pytest_ = false;
  bool awaits_def_ = false;  // pytest's long form lists a frame's function, and does not name it
};

}  // namespace torchrepro
