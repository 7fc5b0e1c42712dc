// Records the runs of an unfinished bisection, so that repeating the command resumes it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/files.hpp"
#include "types/case.hpp"

namespace torchrepro {

// Returns the name of a search's journal. It is a hash of the command, the caller's folder and
// variables, and the target's source files.
std::string search_key(const std::string& command, const Case& target);

class Journal {
 public:
  // If the same search is under way in another process, this one keeps no journal.
  Journal(const fs::path& folder, const std::string& key, bool restart);

  // Returns the ids of the stored cells of a candidate's earlier runs.
  [[nodiscard]] std::vector<int64_t> cells_of(const std::string& candidate) const;

  void add(const std::string& candidate, int64_t cell);

  // Deletes the journal when the search has ended, so that the next search starts afresh.
  void discard();

 private:
  fs::path file_;
  std::optional<FileLock> lock_;
  std::map<std::string, std::vector<int64_t>> earlier_;
};

}  // namespace torchrepro
