#include "store/store.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "store/result_json.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

constexpr const char* kFileName = "results.sqlite";
constexpr int kBusyMilliseconds = 120'000;

// The columns are for finding a cell. `result` holds all of it, as `--json` writes it.
constexpr const char* kCellsTable = R"(
  CREATE TABLE cells (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
    case_name TEXT NOT NULL, folder TEXT NOT NULL, variant TEXT NOT NULL, torch TEXT NOT NULL,
    env TEXT NOT NULL, device TEXT NOT NULL, ranks INTEGER NOT NULL, verdict TEXT NOT NULL,
    result TEXT NOT NULL))";

}  // namespace

bool Store::exists_in(const fs::path& folder) { return fs::exists(folder / kFileName); }

Store::Store(const fs::path& folder)
    : file_(folder / kFileName), database_(nullptr, sqlite3_close) {
  // Only in a folder of our own making: the user's might hold files that git should see.
  if (!fs::exists(folder)) write_file(folder / ".gitignore", "*\n");
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(file_.c_str(), &opened);
  database_.reset(opened);
  if (status != SQLITE_OK) {
    throw Error(fmt::format("cannot open {}: {}", file_.string(), sqlite3_errstr(status)));
  }
  sqlite3_busy_timeout(opened, kBusyMilliseconds);

  const auto format = [this] { return std::stoi(query("PRAGMA user_version").at(0).at(0)); };
  if (format() == 0) {
    query("BEGIN IMMEDIATE");
    if (format() == 0) {  // no other process got there first
      query("CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL)");
      query(kCellsTable);
      query(
          "CREATE INDEX by_cell ON cells (case_name, folder, variant, torch, env, device, ranks)");
      query(fmt::format("PRAGMA user_version = {}", kFormat));
    }
    query("COMMIT");
  }
  if (format() > kFormat) {
    throw Error(
        fmt::format("{} has format {}, and this torchrepro reads up to {}; update it, or point "
                    "TORCHREPRO_RESULTS at another folder",
                    file_.string(), format(), kFormat));
  }
}

int64_t Store::begin_run() {
  query("INSERT INTO runs (started) VALUES (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))");
  return sqlite3_last_insert_rowid(database_.get());
}

int64_t Store::add(int64_t run, const Result& result) {
  query(
      "INSERT INTO cells (run, case_name, folder, variant, torch, env, device, ranks, verdict, "
      "result) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {std::to_string(run), result.case_name, result.folder, result.variant, result.torch,
       result.environment.id, result.device, std::to_string(result.ranks), name_of(result.verdict),
       result_to_json(result)});
  return sqlite3_last_insert_rowid(database_.get());
}

std::optional<StoredResult> Store::find(int64_t id) {
  const std::vector<StoredResult> found = select("cells.id = ?", {std::to_string(id)});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<StoredResult> Store::newest_like(const Result& result) {
  const std::vector<StoredResult> found = select(
      "cells.id = (SELECT max(id) FROM cells WHERE (case_name, folder, variant, torch, env, "
      "device, ranks) = (?, ?, ?, ?, ?, ?, ?))",
      {result.case_name, result.folder, result.variant, result.torch, result.environment.id,
       result.device, std::to_string(result.ranks)});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<StoredResult> Store::newest(const std::string& case_name) {
  return select(
      "cells.id IN (SELECT max(id) FROM cells WHERE ?1 IN ('', case_name) "
      "GROUP BY case_name, folder, variant, torch, env, device, ranks)",
      {case_name});
}

std::vector<StoredResult> Store::select(const std::string& condition, const Strings& parameters) {
  std::vector<StoredResult> results;
  for (const Strings& row :
       query("SELECT cells.id, run, started, result FROM cells JOIN runs ON run = runs.id WHERE " +
                 condition + " ORDER BY cells.id",
             parameters)) {
    results.push_back({.id = std::stoll(row[0]),
                       .run = std::stoll(row[1]),
                       .started = row[2],
                       .result = result_from_json(row[3])});
  }
  return results;
}

Store::Rows Store::query(const std::string& sql, const Strings& parameters) {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  for (size_t i = 0; i < parameters.size() && status == SQLITE_OK; ++i) {
    status = sqlite3_bind_text(prepared, static_cast<int>(i) + 1, parameters[i].data(),
                               static_cast<int>(parameters[i].size()), SQLITE_STATIC);
  }
  Rows rows;
  if (status == SQLITE_OK) status = sqlite3_step(prepared);
  for (; status == SQLITE_ROW; status = sqlite3_step(prepared)) {
    Strings& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const unsigned char* text = sqlite3_column_text(prepared, column);
      row.emplace_back(text, text + sqlite3_column_bytes(prepared, column));
    }
  }
  if (status != SQLITE_DONE) {
    const bool damaged = status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
    throw Error(fmt::format(
        "cannot use the result store {}: {}{}", file_.string(), sqlite3_errmsg(database_.get()),
        damaged ? "; move it aside to start a new one, or set TORCHREPRO_RESULTS" : ""));
  }
  return rows;
}

}  // namespace torchrepro
