// One running rank: its process, and the files through which it is heard.
#pragma once

#include "execute/ranks.hpp"
#include "host/files.hpp"

namespace torchrepro {

class Rank {
 public:
  Rank(Command command, const fs::path& log, CaptureOptions capture_options, const Starter& start);

  // Takes in what it has said, and its end. Throws Error if a part of either is lost.
  void look();

  [[nodiscard]] const RankReport& report() const { return report_; }
  [[nodiscard]] Child& process() { return *child_; }

  // Whether it has answered SIGURG, or will not.
  [[nodiscard]] bool has_written_stack();

  // Kills what is left of it.
  RankReport final_report();

 private:
  CaptureOptions capture_options_;
  Streams streams_;
  fs::path channel_;
  fs::path stack_;
  Descriptor channel_file_;  // a rank that cannot write to the channel removes it
  int64_t earlier_kills_;
  std::unique_ptr<Child> child_;
  size_t read_bytes_ = 0;
  RankReport report_;
};

}  // namespace torchrepro
