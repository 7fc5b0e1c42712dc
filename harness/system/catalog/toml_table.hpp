// Gives typed access to a TOML table. Every mistake is a UsageError with the file, line and key.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "util/error.hpp"
#include "util/json.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace torchrepro {

class TomlTable {
 public:
  static TomlTable read(const fs::path& file);

  // `file` is used only in error messages.
  static TomlTable parse(const std::string& content, const fs::path& file);

  void allow_only(const Strings& known_keys) const;
  [[nodiscard]] bool has(const std::string& key) const;

  // Returns the keys in the order of the file.
  [[nodiscard]] Strings keys() const;

  // An absent key gives an empty value. A single item is accepted in place of a list.
  [[nodiscard]] std::string text(const std::string& key) const;
  [[nodiscard]] Strings texts(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] std::optional<bool> boolean(const std::string& key) const;
  [[nodiscard]] std::vector<int> integers(const std::string& key, int least, int most) const;
  [[nodiscard]] std::vector<TomlTable> tables(const std::string& key) const;

  // Reads a list that may hold both strings and tables.
  [[nodiscard]] std::pair<Strings, std::vector<TomlTable>> texts_and_tables(
      const std::string& key) const;

  // Returns the table with no check of its types, for a file that belongs to another tool.
  [[nodiscard]] Json as_json() const;

  // Hashes the whole file as it was read.
  [[nodiscard]] std::string content_fingerprint() const;

  // The key must be present.
  [[nodiscard]] TomlTable table(const std::string& key) const;

  // Builds a T from the key's text. A UsageError from T's constructor gets the file, line and key.
  template <typename T>
  [[nodiscard]] T parsed(const std::string& key) const {
    const std::string source = text(key);
    try {
      return T(source);
    } catch (const UsageError& problem) {
      reject(key, problem.what());
    }
  }

  // Throws "FILE:LINE: PATH.KEY: PROBLEM". With an empty key, the message points at the table.
  [[noreturn]] void reject(const std::string& key, const std::string& problem) const;

 private:
  struct State;  // This keeps toml++'s slow header in one source file.
  explicit TomlTable(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace torchrepro
