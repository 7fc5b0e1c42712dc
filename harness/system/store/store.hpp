// The store keeps every finished cell in an SQLite file that several runs may write at once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/database.hpp"
#include "types/result.hpp"

namespace torchrepro {

struct StoredResult {
  int64_t run = 0;
  std::string started;  // This is when the run started, in UTC.
  Result result;
};

// Its functions throw an Error that names the file.
class Store {
 public:
  static constexpr int kFormat = 1;

  static bool exists_in(const fs::path& folder);

  // Makes the folder and the store if there are none. Refuses a newer format.
  explicit Store(const fs::path& folder);

  // Runs that began under the same TORCHREPRO_BATCH count as one run in a report.
  int64_t begin_run();

  // Marks the run as a matrix of `cells` cells. An unmarked run holds only probes, which no report
  // shows. A matrix is unfinished until it holds all its cells, so plan one cell as soon as the run
  // is known to be a matrix.
  void mark_as_matrix(int64_t run, size_t cells);

  // Counts earlier cells as this run's too.
  void reuse(int64_t run, const std::vector<int64_t>& cells);

  // Writes the result to disk, and returns the cell's id.
  int64_t add(int64_t run, const Result& result);

  // Stores all of the results or none, with one wait for the disk, and sets their ids.
  void add_all(int64_t run, std::vector<Result>& results);

  // Replaces one of the run's results, and returns its id. An earlier run's result that this run
  // reused stays as it is, and the run gets a new cell in its place.
  int64_t revise(int64_t run, const Result& result);

  // Keeps what `upgrade` concluded from the run, as JSON text.
  void add_upgrade(int64_t run, const std::string& findings);

  // Returns what `add_upgrade` kept for this run and every later one.
  Strings upgrades_since(int64_t run);

  std::optional<StoredResult> find(int64_t id);

  // Returns the newest result of a cell in the environment that has this id.
  std::optional<Result> newest_of(const CellKey& key, const std::string& environment);

  // Returns each cell's newest result, for one case or for all cases with "", oldest first.
  std::vector<StoredResult> newest(const std::string& case_name);

  [[nodiscard]] fs::path folder() const { return database_.file().parent_path(); }
  [[nodiscard]] Database& database() { return database_; }

 private:
  std::vector<StoredResult> select(const std::string& condition, const Strings& parameters);

  Database database_;
};

}  // namespace torchrepro
