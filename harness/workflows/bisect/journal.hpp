// The runs of a search that has not ended, so that the same command can take it up again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/files.hpp"
#include "types/case.hpp"

namespace torchrepro {

// Changes with the command, the caller's folder and variables, and the target's source files.
std::string search_key(const std::string& command, const Case& target);

class Journal {
 public:
  // If the same search is under way in another process, this one keeps no journal.
  Journal(const fs::path& folder, const std::string& key, bool restart);

  // The stored cells of a candidate's earlier runs.
  [[nodiscard]] std::vector<int64_t> cells_of(const std::string& candidate) const;

  void add(const std::string& candidate, int64_t cell);

  // The search has ended. The next one starts afresh.
  void discard();

 private:
  fs::path file_;
  std::optional<FileLock> lock_;
  std::map<std::string, std::vector<int64_t>> earlier_;
};

}  // namespace torchrepro
