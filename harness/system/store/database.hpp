// Wraps an SQLite file that several processes may write at once.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"

struct sqlite3;

namespace torchrepro {

// Its functions throw an Error that names the file.
class Database {
 public:
  using Rows = std::vector<Strings>;

  explicit Database(fs::path file);

  Rows query(const std::string& sql, const Strings& parameters = {});

  // Returns the new row's id.
  int64_t insert(const std::string& sql, const Strings& parameters = {});

  [[nodiscard]] const fs::path& file() const { return file_; }

 private:
  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace torchrepro
