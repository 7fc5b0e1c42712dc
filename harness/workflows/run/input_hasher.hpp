// What a result depends on, and whether an earlier one can stand in for a run.
#pragma once

#include <map>
#include <mutex>

#include "run/run_settings.hpp"

namespace torchrepro {

// As things are when it is made. May be used from any thread.
class InputHasher {
 public:
  explicit InputHasher(const RunSettings& settings);

  // Call it before the cell runs.
  void note_files_of(const Cell& cell);

  // Fills in `result.inputs`. It gets no fingerprint if its files changed while it ran.
  void add_fingerprint(const Cell& cell, Result& result);

  [[nodiscard]] bool can_reuse(const Result& earlier, const Cell& cell);

 private:
  std::string first_digest_of(const Strings& files, bool are_searched = false);
  std::string fingerprint_of(const Cell& cell, const Strings& files);

  const RunSettings* settings_;
  int64_t began_;
  std::string common_;
  std::mutex mutex_;
  std::map<Strings, std::string> digests_;
};

}  // namespace torchrepro
