#include "store/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "util/error.hpp"

namespace torchrepro {
namespace {

const char* remedy_for(int status) {
  switch (status) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return "; move it aside to start a new one, or set TORCHREPRO_RESULTS";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return "; set TORCHREPRO_RESULTS to a folder that can be written";
    case SQLITE_IOERR:
      return "; the file may have reached a quota, or the size limit of `ulimit -f`";
    default:
      return "";
  }
}

}  // namespace

Database::Database(fs::path file) : file_(std::move(file)), connection_(nullptr, sqlite3_close) {
  constexpr int kBusyMilliseconds = 120'000;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(file_.c_str(), &opened);
  connection_.reset(opened);
  if (status != SQLITE_OK) {
    throw Error(fmt::format("cannot open {}: {}{}", file_.string(), sqlite3_errstr(status),
                            remedy_for(status)));
  }
  sqlite3_busy_timeout(opened, kBusyMilliseconds);
}

int64_t Database::insert(const std::string& sql, const Strings& parameters) {
  query(sql, parameters);
  return sqlite3_last_insert_rowid(connection_.get());
}

Database::Rows Database::query(const std::string& sql, const Strings& parameters) {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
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
    throw Error(fmt::format("cannot use the result store {}: {}{}", file_.string(),
                            sqlite3_errmsg(connection_.get()), remedy_for(status)));
  }
  return rows;
}

}  // namespace torchrepro
