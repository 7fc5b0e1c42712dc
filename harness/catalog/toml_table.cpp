#include "catalog/toml_table.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "util/contains.hpp"

namespace torchrepro {

struct TomlTable::Place {
  std::string file;
  std::shared_ptr<const toml::table> document;
  const toml::table* table;
  std::string path;  // dotted; empty at the top

  [[nodiscard]] std::string path_to(const std::string& key) const {
    return path.empty() || key.empty() ? path + key : path + "." + key;
  }

  [[noreturn]] void reject(const toml::node& node, const std::string& problem) const {
    throw UsageError(fmt::format("{}:{}: {}", file, node.source().begin.line, problem));
  }

  [[noreturn]] void wrong_type(const toml::node& node, const std::string& key,
                               const std::string& wanted) const {
    reject(node, fmt::format("{}: must be {}", path_to(key), wanted));
  }

  [[nodiscard]] std::vector<const toml::node*> items(const std::string& key) const {
    const toml::node* node = table->get(key);
    if (node == nullptr) return {};
    if (!node->is_array()) return {node};
    std::vector<const toml::node*> items;
    for (const toml::node& item : *node->as_array()) items.push_back(&item);
    return items;
  }

  [[nodiscard]] std::string text(const toml::node& node, const std::string& key) const {
    if (!node.is_string()) {
      wrong_type(node, key, node.is_number() ? "text in quotes, not a number" : "text in quotes");
    }
    const std::string& text = node.as_string()->get();
    if (text.find('\0') != std::string::npos) wrong_type(node, key, "text without NUL characters");
    return text;
  }

  [[nodiscard]] TomlTable inner(const toml::node& node, const std::string& key) const {
    if (!node.is_table()) wrong_type(node, key, "a table");
    return TomlTable(std::make_shared<const Place>(
        Place{.file = file, .document = document, .table = node.as_table(), .path = path_to(key)}));
  }
};

TomlTable TomlTable::read(const fs::path& file) {
  std::string content;
  try {
    content = read_file(file);
  } catch (const Error& problem) {
    throw UsageError(problem.what());
  }
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF")) {
    throw UsageError(file.string() + ":1: the file is UTF-16; save it as UTF-8");
  }
  return parse(content, file);
}

TomlTable TomlTable::parse(const std::string& content, const fs::path& file) {
  const std::string valid = valid_utf8(content);
  if (valid != content) {
    const auto bad = std::mismatch(content.begin(), content.end(), valid.begin()).first;
    throw UsageError(fmt::format("{}:{}: the file is not UTF-8; save it as UTF-8", file.string(),
                                 std::count(content.begin(), bad, '\n') + 1));
  }
  try {
    const auto document = std::make_shared<const toml::table>(toml::parse(content));
    return TomlTable(std::make_shared<const Place>(
        Place{.file = file.string(), .document = document, .table = document.get(), .path = ""}));
  } catch (const toml::parse_error& problem) {
    const std::string description(problem.description());
    const bool backslash = description.find("escape sequence") != std::string::npos;
    throw UsageError(fmt::format("{}:{}: {}{}", file.string(), problem.source().begin.line,
                                 description,
                                 backslash ? "; put a regular expression in 'single quotes'" : ""));
  }
}

void TomlTable::allow_only(const Strings& known_keys) const {
  for (const std::string& key : keys()) {
    if (contains(known_keys, key)) continue;
    place_->reject(*place_->table->get(key),
                   fmt::format("unknown key \"{}\"{}{}", key,
                               place_->path.empty() ? "" : " in " + place_->path,
                               suggestion(key, known_keys)));
  }
}

bool TomlTable::has(const std::string& key) const { return place_->table->contains(key); }

Strings TomlTable::keys() const {
  const toml::table& table = *place_->table;
  Strings keys;
  for (const auto& [key, value] : table) keys.emplace_back(key.str());
  std::stable_sort(keys.begin(), keys.end(), [&table](const std::string& a, const std::string& b) {
    return table.get(a)->source().begin < table.get(b)->source().begin;
  });
  return keys;
}

std::string TomlTable::text(const std::string& key) const {
  return has(key) ? place_->text(*place_->table->get(key), key) : "";
}

Strings TomlTable::texts(const std::string& key) const {
  Strings texts;
  for (const toml::node* item : place_->items(key)) texts.push_back(place_->text(*item, key));
  return texts;
}

std::optional<double> TomlTable::number(const std::string& key) const {
  const toml::node* node = place_->table->get(key);
  if (node == nullptr) return std::nullopt;
  const std::optional<double> value = node->value<double>();
  if (!value) place_->wrong_type(*node, key, "a number");
  return value;
}

std::vector<int> TomlTable::integers(const std::string& key, int least, int most) const {
  std::vector<int> integers;
  for (const toml::node* item : place_->items(key)) {
    const auto* value = item->as_integer();
    if (value == nullptr || value->get() < least || value->get() > most) {
      place_->wrong_type(*item, key, fmt::format("whole numbers from {} to {}", least, most));
    }
    add_once(integers, static_cast<int>(value->get()));
  }
  return integers;
}

std::vector<TomlTable> TomlTable::tables(const std::string& key) const {
  std::vector<TomlTable> tables;
  for (const toml::node* item : place_->items(key)) tables.push_back(place_->inner(*item, key));
  return tables;
}

TomlTable TomlTable::table(const std::string& key) const {
  return place_->inner(place_->table->at(key), key);
}

void TomlTable::reject(const std::string& key, const std::string& problem) const {
  const std::string path = place_->path_to(key);
  place_->reject(has(key) ? *place_->table->get(key) : *place_->table,
                 path.empty() ? problem : path + ": " + problem);
}

}  // namespace torchrepro
