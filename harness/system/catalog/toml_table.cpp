#include "catalog/toml_table.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "host/files.hpp"
#include "host/locations.hpp"
#include "util/contains.hpp"
#include "util/pattern.hpp"
#include "version/version.hpp"

namespace torchrepro {

namespace {

constexpr size_t kMaxBytes = 4U << 20U;
constexpr int kMaxDepth = 32;

// In a manifest `torch` is a range, and in torchrepro.toml it is a version.
const char* version_prefix(const fs::path& file) {
  return file.filename() == kProjectName ? "" : ">=";
}

// The parser recurses for each level, so depth is limited. Strings and comments do not count.
void refuse_deep_nesting(const std::string& content, const fs::path& file) {
  static const Pattern not_structure(
      R"re((?s)"""(?:[^\\]|\\.)*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#[^\n]*)re");
  int brackets = 0;
  int dots = 0;
  for (const char c : not_structure.erase_from(content)) {
    brackets += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
    dots = c == '\n' || c == ',' || c == '=' ? 0 : dots + (c == '.' ? 1 : 0);
    if (brackets > kMaxDepth || dots > kMaxDepth) {
      throw UsageError(
          fmt::format("{}: it nests more than {} levels deep", file.string(), kMaxDepth));
    }
  }
}

}  // namespace

struct TomlTable::State {
  std::string file;
  std::shared_ptr<const std::string> content;
  std::shared_ptr<const toml::table> document;
  const toml::table* table;
  std::string path;  // This is the table's dotted path, which is empty at the top level.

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

  // Returns a number's source text, because 2.10 would be printed as 2.1.
  [[nodiscard]] std::string as_written(const toml::node& number) const {
    const toml::source_position begin = number.source().begin;
    const Strings lines = lines_of(*content);
    const std::string line = begin.line <= lines.size() ? lines[begin.line - 1] : "";
    const std::string rest = without_first_characters(line, static_cast<int>(begin.column) - 1);
    return rest.substr(0, rest.find_first_of(" \t,]}#"));
  }

  [[nodiscard]] std::string text(const toml::node& node, const std::string& key) const {
    if (node.is_number() && key == "signal") wrong_type(node, key, R"(a name, such as "SIGSEGV")");
    if (node.is_number()) {
      wrong_type(node, key,
                 fmt::format("text in quotes, not a number; write \"{}{}\"",
                             key == "torch" ? version_prefix(file) : "", as_written(node)));
    }
    if (!node.is_string()) wrong_type(node, key, "text in quotes");
    const std::string& text = node.as_string()->get();
    if (text.find('\0') != std::string::npos) wrong_type(node, key, "text without NUL characters");
    return text;
  }

  [[nodiscard]] TomlTable inner(const toml::node& node, const std::string& key) const {
    if (!node.is_table()) wrong_type(node, key, "a table");
    return TomlTable(std::make_shared<const State>(State{.file = file,
                                                         .content = content,
                                                         .document = document,
                                                         .table = node.as_table(),
                                                         .path = path_to(key)}));
  }
};

TomlTable TomlTable::read(const fs::path& file) {
  if (fs::exists(file) && !fs::is_regular_file(file))
    throw UsageError(file.string() + " is not a file");
  if (std::error_code missing; fs::file_size(file, missing) > kMaxBytes && !missing) {
    throw UsageError(
        fmt::format("{}: a manifest may have at most {} MiB", file.string(), kMaxBytes >> 20U));
  }
  const std::string content = read_user_file(file);
  // A failure pattern that has lost a character would never match, and so would change a verdict.
  if (const size_t lost = content.find("\uFFFD");
      lost != std::string::npos && !is_utf8(read_file(file))) {
    throw UsageError(fmt::format("{}:{}: the file is not UTF-8; save it as UTF-8", file.string(),
                                 lines_of(content.substr(0, lost + 1)).size()));
  }
  return parse(content, file);
}

TomlTable TomlTable::parse(const std::string& content, const fs::path& file) {
  refuse_deep_nesting(content, file);
  try {
    const auto document = std::make_shared<const toml::table>(toml::parse(content));
    return TomlTable(
        std::make_shared<const State>(State{.file = file.string(),
                                            .content = std::make_shared<const std::string>(content),
                                            .document = document,
                                            .table = document.get(),
                                            .path = ""}));
  } catch (const toml::parse_error& problem) {
    const std::string description(problem.description());
    const bool backslash = description.find("escape sequence") != std::string::npos;
    std::string advice = backslash ? "; put a regular expression in 'single quotes'" : "";
    static const Pattern curly(R"([\x{2018}\x{2019}\x{201C}\x{201D}])");
    static const Pattern bare(R"((torch\s*=\s*)([<>=!~v\d][^\s,}]*))");
    const Strings lines = lines_of(content);
    const size_t line = problem.source().begin.line;
    const std::string text = line <= lines.size() ? lines[line - 1] : "";
    if (curly.found_in(text)) advice = "; use straight quotes";
    if (text.find("\u00A0") != std::string::npos)
      advice = "; replace the no-break space with a plain space";
    if (const auto range = bare.groups_in(text)) {
      advice =
          fmt::format(R"(; write torch = "{}{}")",
                      Version::parse(range->back()) ? version_prefix(file) : "", range->back());
    }
    throw UsageError(fmt::format("{}:{}: {}{}", file.string(), line, description, advice));
  }
}

Json TomlTable::as_json() const {
  std::ostringstream text;
  text << toml::json_formatter(*state_->table);
  return Json::parse(text.str());
}

void TomlTable::allow_only(const Strings& known_keys) const {
  for (const std::string& key : keys()) {
    if (contains(known_keys, key)) continue;
    state_->reject(*state_->table->get(key),
                   fmt::format("unknown key \"{}\"{}{}", key,
                               state_->path.empty() ? "" : " in " + state_->path,
                               suggestion(key, known_keys)));
  }
}

bool TomlTable::has(const std::string& key) const { return state_->table->contains(key); }

Strings TomlTable::keys() const {
  std::map<toml::source_position, Strings> in_order;
  for (const auto& [key, value] : *state_->table)
    in_order[value.source().begin].emplace_back(key.str());
  Strings keys;
  for (const auto& [position, found] : in_order) append(keys, found);
  return keys;
}

std::string TomlTable::text(const std::string& key) const {
  return has(key) ? state_->text(*state_->table->get(key), key) : "";
}

Strings TomlTable::texts(const std::string& key) const {
  Strings texts;
  for (const toml::node* item : state_->items(key)) texts.push_back(state_->text(*item, key));
  return texts;
}

std::optional<double> TomlTable::number(const std::string& key) const {
  const toml::node* node = state_->table->get(key);
  if (node == nullptr) return std::nullopt;
  const std::optional<double> value = node->value<double>();
  if (!value) state_->wrong_type(*node, key, "a number");
  return value;
}

std::optional<bool> TomlTable::boolean(const std::string& key) const {
  const toml::node* node = state_->table->get(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) state_->wrong_type(*node, key, "true or false, without quotes");
  return node->as_boolean()->get();
}

std::string TomlTable::content_fingerprint() const { return fingerprint({*state_->content}); }

std::vector<int> TomlTable::integers(const std::string& key, int least, int most) const {
  std::vector<int> integers;
  for (const toml::node* item : state_->items(key)) {
    const auto* value = item->as_integer();
    if (value == nullptr || value->get() < least || value->get() > most) {
      state_->wrong_type(*item, key, fmt::format("whole numbers from {} to {}", least, most));
    }
    add_once(integers, static_cast<int>(value->get()));
  }
  return integers;
}

std::vector<TomlTable> TomlTable::tables(const std::string& key) const {
  std::vector<TomlTable> tables;
  for (const toml::node* item : state_->items(key)) tables.push_back(state_->inner(*item, key));
  return tables;
}

std::pair<Strings, std::vector<TomlTable>> TomlTable::texts_and_tables(
    const std::string& key) const {
  std::pair<Strings, std::vector<TomlTable>> items;
  for (const toml::node* item : state_->items(key)) {
    if (item->is_table()) {
      items.second.push_back(state_->inner(*item, key));
    } else {
      items.first.push_back(state_->text(*item, key));
    }
  }
  return items;
}

TomlTable TomlTable::table(const std::string& key) const {
  return state_->inner(state_->table->at(key), key);
}

void TomlTable::reject(const std::string& key, const std::string& problem) const {
  const std::string path = state_->path_to(key);
  state_->reject(has(key) ? *state_->table->get(key) : *state_->table,
                 path.empty() ? problem : path + ": " + problem);
}

}  // namespace torchrepro
