// Hashes a cell's inputs, so that --reuse can tell whether an earlier result still holds.
#pragma once

#include <map>
#include <mutex>

#include "run/run_settings.hpp"

namespace torchrepro {

// Hashes each input once, so create a new one for each batch of cells. Any thread may use it.
class InputHasher {
 public:
  explicit InputHasher(const RunSettings& settings);

  // Call this before the cell runs, so that an edit during the run is noticed.
  void hash_sources_of(const Cell& cell);

  // Fills in `result.provenance.inputs`, without a fingerprint if a file changed during the run.
  void add_fingerprint(const Cell& cell, Result& result);

  [[nodiscard]] bool can_reuse(const Result& earlier, const Cell& cell);

 private:
  std::string first_digest_of(const Strings& files, bool expand_folders = false);
  std::string fingerprint_of(const Cell& cell, const Strings& files);

  const RunSettings* settings_;
  int64_t began_;
  std::string common_;
  std::mutex mutex_;
  std::map<Strings, std::string> digests_;
};

}  // namespace torchrepro
