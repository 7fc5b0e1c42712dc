#include "store/store.hpp"

#include <fmt/format.h>

#include "host/files.hpp"
#include "json/result_json.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

constexpr const char* kFileName = "results.sqlite";

// The other columns serve to find a cell. `result` holds the whole result, as `--json` writes it.
constexpr const char* kCellsTable = R"(
  CREATE TABLE cells (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
    case_name TEXT NOT NULL, folder TEXT NOT NULL, variant TEXT NOT NULL, torch TEXT NOT NULL,
    env TEXT NOT NULL, device TEXT NOT NULL, ranks INTEGER NOT NULL, verdict TEXT NOT NULL,
    result TEXT NOT NULL))";

// These tables are created at first use, and change no other table.
constexpr const char* kPlansTable = R"(
  CREATE TABLE IF NOT EXISTS plans (
    run INTEGER PRIMARY KEY REFERENCES runs, batch TEXT NOT NULL, cells INTEGER))";
constexpr const char* kReusesTable = R"(
  CREATE TABLE IF NOT EXISTS reuses (
    run INTEGER NOT NULL REFERENCES runs, cell INTEGER NOT NULL REFERENCES cells))";
constexpr const char* kUpgradesTable = R"(
  CREATE TABLE IF NOT EXISTS upgrades (
    run INTEGER PRIMARY KEY REFERENCES runs, findings TEXT NOT NULL))";

fs::path file_in(const fs::path& folder) {
  // Only a new folder gets a .gitignore. A user's folder might hold files that git should see.
  try {
    if (!fs::exists(folder)) write_file(folder / ".gitignore", "*\n");
  } catch (const std::exception& problem) {
    throw Error(
        fmt::format("{}; set TORCHREPRO_RESULTS to a folder that can be written", problem.what()));
  }
  return folder / kFileName;
}

// The column also holds a number of nodes above one, so that every query keeps such cells apart.
std::string device_column_of(const CellKey& key) {
  return key.nodes == 1 ? key.device : fmt::format("{} on {} nodes", key.device, key.nodes);
}

}  // namespace

bool Store::exists_in(const fs::path& folder) { return fs::exists(folder / kFileName); }

Store::Store(const fs::path& folder) : database_(file_in(folder)) {
  const auto format = [this] {
    return std::stoi(database_.query("PRAGMA user_version").at(0).at(0));
  };
  if (format() == 0) {
    database_.query("BEGIN IMMEDIATE");
    if (format() == 0) {  // Another process may have created the tables meanwhile.
      database_.query("CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL)");
      database_.query(kCellsTable);
      database_.query(
          "CREATE INDEX by_cell ON cells (case_name, folder, variant, torch, env, device, ranks)");
      database_.query(fmt::format("PRAGMA user_version = {}", kFormat));
    }
    database_.query("COMMIT");
  }
  if (format() > kFormat) {
    throw Error(
        fmt::format("{} has format {}, and this torchrepro reads up to {}; update it, or point "
                    "TORCHREPRO_RESULTS at another folder",
                    database_.file().string(), format(), kFormat));
  }
}

int64_t Store::begin_run() {
  database_.query("BEGIN IMMEDIATE");
  database_.query(kPlansTable);
  database_.query(kReusesTable);
  const int64_t run =
      database_.insert("INSERT INTO runs (started) VALUES (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))");
  database_.query("INSERT INTO plans (run, batch) VALUES (?, ?)",
                  {std::to_string(run), variable("TORCHREPRO_BATCH")});
  database_.query("COMMIT");
  return run;
}

void Store::mark_as_matrix(int64_t run, size_t cells) {
  database_.query("UPDATE plans SET cells = ? WHERE run = ?",
                  {std::to_string(cells), std::to_string(run)});
}

void Store::reuse(int64_t run, const std::vector<int64_t>& cells) {
  if (cells.empty()) return;
  database_.query("INSERT INTO reuses SELECT ?, value FROM json_each(?)",
                  {std::to_string(run), dump_line(Json(cells))});
}

int64_t Store::add(int64_t run, const Result& result) {
  return database_.insert(
      "INSERT INTO cells (run, case_name, folder, variant, torch, env, device, ranks, verdict, "
      "result) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {std::to_string(run), result.key.case_name, result.key.folder, result.key.variant,
       result.key.torch, result.environment.id, device_column_of(result.key),
       std::to_string(result.key.ranks), name_of(result.judgement.verdict),
       result_to_json(result)});
}

void Store::add_all(int64_t run, std::vector<Result>& results) {
  if (results.empty()) return;
  std::vector<int64_t> ids;
  ids.reserve(results.size());
  database_.query("BEGIN IMMEDIATE");
  try {
    for (const Result& result : results) ids.push_back(add(run, result));
    database_.query("COMMIT");
  } catch (const Error&) {
    try {
      database_.query("ROLLBACK");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full disk has rolled it back
    }
    throw;
  }
  for (size_t i = 0; i < ids.size(); ++i) results[i].id = ids[i];
}

int64_t Store::revise(int64_t run, const Result& result) {
  const std::string id = std::to_string(result.id);
  const bool was_replaced =
      !database_
           .query(
               "UPDATE cells SET verdict = ?, result = ? WHERE id = ? AND run = ? RETURNING id",
               {name_of(result.judgement.verdict), result_to_json(result), id, std::to_string(run)})
           .empty();
  if (was_replaced) return result.id;
  database_.query("DELETE FROM reuses WHERE run = ? AND cell = ?", {std::to_string(run), id});
  return add(run, result);
}

void Store::add_upgrade(int64_t run, const std::string& findings) {
  database_.query(kUpgradesTable);
  database_.query("INSERT INTO upgrades VALUES (?, ?)", {std::to_string(run), findings});
}

Strings Store::upgrades_since(int64_t run) {
  if (database_.query("SELECT 1 FROM sqlite_master WHERE name = 'upgrades'").empty()) return {};
  Strings all;
  for (const Strings& row :
       database_.query("SELECT findings FROM upgrades WHERE run >= ?", {std::to_string(run)}))
    all.push_back(row[0]);
  return all;
}

std::optional<StoredResult> Store::find(int64_t id) {
  const std::vector<StoredResult> found = select("cells.id = ?", {std::to_string(id)});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<Result> Store::newest_of(const CellKey& key, const std::string& environment) {
  const std::vector<StoredResult> found = select(
      "cells.id = (SELECT max(id) FROM cells WHERE (case_name, folder, variant, torch, env, "
      "device, ranks) = (?, ?, ?, ?, ?, ?, ?))",
      {key.case_name, key.folder, key.variant, key.torch, environment, device_column_of(key),
       std::to_string(key.ranks)});
  return found.empty() ? std::nullopt : std::optional(found.front().result);
}

std::vector<StoredResult> Store::newest(const std::string& case_name) {
  return select(
      "cells.id IN (SELECT max(id) FROM cells WHERE ?1 IN ('', case_name) "
      "GROUP BY case_name, folder, variant, torch, env, device, ranks)",
      {case_name});
}

std::vector<StoredResult> Store::select(const std::string& condition, const Strings& parameters) {
  std::vector<StoredResult> results;
  for (const Strings& row : database_.query(
           "SELECT cells.id, run, started, result FROM cells JOIN runs ON run = runs.id WHERE " +
               condition + " ORDER BY cells.id",
           parameters)) {
    results.push_back(
        {.run = std::stoll(row[1]), .started = row[2], .result = result_from_json(row[3])});
    results.back().result.id = std::stoll(row[0]);
  }
  return results;
}

}  // namespace torchrepro
