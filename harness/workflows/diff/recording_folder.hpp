// The temporary folder that the recorded runs and their replays share.
#pragma once

#include <set>

#include "calls/recording.hpp"
#include "host/files.hpp"

namespace torchrepro {

constexpr const char* kFirstSide = "first";
constexpr const char* kSecondSide = "second";

class RecordingFolder {
 public:
  RecordingFolder();

  [[nodiscard]] const fs::path& path() const { return folder_.path(); }
  [[nodiscard]] RecordedRun recorded_run(const std::string& side) const;
  [[nodiscard]] ReplayedCalls replayed_calls(const std::string& side) const;

  // Returns each number of ranks that some sample needs. A call that needs no peer has 0.
  [[nodiscard]] std::set<int> rank_counts() const;

  // Gives this error to each call whose replay never ended. Returns whether there was one.
  bool end_unfinished_replays(const std::string& side, const std::string& error);

  // Writes the difference's script and its tensors into `folder`, if one call shows it.
  void write_script(CallDifference& difference, const fs::path& folder,
                    const std::string& first_side) const;

 private:
  [[nodiscard]] std::string read_log(const std::string& name) const;

  TempFolder folder_;
};

}  // namespace torchrepro
