#include "store/prune.hpp"

#include <fmt/format.h>

#include <chrono>
#include <set>

#include "host/files.hpp"
#include "store/benchmark_store.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr const char* kOldRuns = R"(
  CREATE TEMP TABLE old_runs AS
  SELECT id AS run FROM runs WHERE julianday(started) <= julianday('now') - ?1)";

// All nightlies count as one environment, or the cells of each would be the newest for ever.
constexpr const char* kNewestCells = R"(
  CREATE TEMP TABLE newest_cells AS
  SELECT max(id) AS id FROM cells
  GROUP BY case_name, folder, variant, device, ranks, iif(env LIKE 'nightly-%', '', torch || env))";

// Every field stays, so that any release can read the result. The logs keep their names, by which
// a bisection knows that it has to run the cell again.
constexpr const char* kSlimCells = R"(
  UPDATE cells SET result = json_set(
    json_replace(result, '$.command', NULL, '$.inputs', json('{"fingerprint":null,"files":[]}'),
                 '$.failure.chain', json('[]'), '$.failure.others', json('[]'),
                 '$.failure.stack', json('[]'), '$.failure.native_stack', json('[]'),
                 '$.failure.waiting', json('[]'), '$.tests', json('[]'), '$.warnings', json('[]'),
                 '$.failure.message', substr(json_extract(result, '$.failure.message'), 1, 1000)),
    '$.pruned', json('true'))
  WHERE run IN old_runs AND id NOT IN newest_cells AND json_valid(result)
    AND json_type(result, '$.pruned') IS NULL
  RETURNING run)";

constexpr const char* kSlimMeasurements = R"(
  UPDATE measurements
  SET result = json_replace(result, '$.sides[0].rounds', json('[]'), '$.sides[1].rounds', json('[]'))
  WHERE run IN old_runs AND json_valid(result) AND json_array_length(result, '$.sides[0].rounds') > 0
  RETURNING run)";

constexpr const char* kDropUpgrades = R"(
  DELETE FROM upgrades WHERE run IN old_runs AND run < (SELECT max(run) FROM upgrades)
  RETURNING run)";

int64_t bytes_in(const fs::path& folder) {
  int64_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    std::error_code gone;
    const auto size = static_cast<int64_t>(entry.file_size(gone));
    if (!gone) bytes += size;
  }
  return bytes;
}

// Removes all below `path` except the `kept` folders. Returns whether it removed anything.
bool remove_except(const fs::path& path, const std::set<fs::path>& kept) {
  throw_if_interrupted();
  const auto first_within = kept.lower_bound(path);
  if (first_within != kept.end() && *first_within == path) return false;
  if (first_within == kept.end() || !first_within->string().starts_with(path.string() + "/"))
    return fs::remove_all(path) > 0;
  bool removed = false;
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(path), {}))
    removed = remove_except(entry, kept) || removed;
  return removed;
}

// Returns the runs that lost logs. A run's folders are named N, and N.2 and so on.
std::set<std::string> remove_old_logs(Store& store) {
  std::set<std::string> old;
  for (const Strings& row : store.database().query("SELECT run FROM old_runs")) old.insert(row[0]);
  std::set<fs::path> kept;
  for (const Strings& row : store.database().query(
           "SELECT value FROM cells, json_each(iif(json_valid(result), result, '{}'), '$.logs') "
           "WHERE cells.id IN newest_cells")) {
    kept.insert((store.folder() / row[0]).parent_path());
  }
  std::set<std::string> runs;
  std::error_code no_logs;
  for (const fs::path& folder :
       std::vector<fs::path>(fs::directory_iterator(store.folder() / "logs", no_logs), {})) {
    if (old.contains(folder.stem()) && remove_except(folder, kept)) runs.insert(folder.stem());
  }
  return runs;
}

// Returns the runs of `diff` that lost their scripts and tensors. Their findings stay.
std::set<std::string> remove_old_diff_scripts(Store& store) {
  std::set<std::string> runs;
  for (const Strings& row : store.database().query("SELECT run FROM old_runs")) {
    if (fs::remove_all(store.folder() / "diffs" / row[0]) > 0) runs.insert(row[0]);
  }
  return runs;
}

// A submission's folder holds its job scripts and what the tasks printed.
void remove_old_submissions(const fs::path& slurm, double days) {
  std::error_code no_slurm;
  const std::vector<fs::path> entries(fs::directory_iterator(slurm, no_slurm), {});
  std::set<std::string> unfinished;
  for (const fs::path& entry : entries) {
    if (entry.extension() == ".unfinished") unfinished.insert(trim(read_tail(entry, 100)));
  }
  for (const fs::path& entry : entries) {
    if (!fs::is_directory(entry) || unfinished.contains(entry.filename())) continue;
    const auto age = fs::file_time_type::clock::now() - fs::last_write_time(entry);
    if (age >= std::chrono::duration<double, std::chrono::days::period>(days))
      fs::remove_all(entry);
  }
}

}  // namespace

Pruned prune(Store& store, double days) {
  const int64_t bytes_before = bytes_in(store.folder());
  const BenchmarkStore creates_its_tables(store);
  Database& database = store.database();
  database.query("BEGIN IMMEDIATE");
  database.query(kOldRuns, {fmt::format("{}", days)});
  database.query(kNewestCells);
  std::set<std::string> runs;
  for (const char* update : {kSlimCells, kSlimMeasurements}) {
    for (const Strings& row : database.query(update)) runs.insert(row[0]);
  }
  // A report shows only the newest upgrade.
  if (!store.upgrades_since(0).empty()) {
    for (const Strings& row : database.query(kDropUpgrades)) runs.insert(row[0]);
  }
  database.query("COMMIT");
  const bool has_free_pages = !runs.empty();
  runs.merge(remove_old_logs(store));
  runs.merge(remove_old_diff_scripts(store));
  remove_old_submissions(store.folder() / "slurm", days);
  database.query("DROP TABLE old_runs");
  database.query("DROP TABLE newest_cells");
  if (has_free_pages) database.query("VACUUM");
  return {.runs = runs.size(), .freed_bytes = bytes_before - bytes_in(store.folder())};
}

}  // namespace torchrepro
