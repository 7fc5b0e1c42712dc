#include "scaffold/script.hpp"

#include <algorithm>

#include "explain/python_tokens.hpp"
#include "host/files.hpp"
#include "util/contains.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace torchrepro {
namespace {

// How many lines must stay on top: comments, the docstring and imports from __future__.
size_t length_of_head(const std::string& script, size_t lines) {
  const std::vector<LogicalLine> statements = logical_lines(script);
  size_t head = statements.empty() ? lines : statements.front().tokens.front().line;
  for (const LogicalLine& statement : statements) {
    const std::vector<Token>& tokens = statement.tokens;
    const bool is_docstring =
        &statement == statements.data() && std::ranges::all_of(tokens, &Token::is_string);
    if (!is_docstring && (tokens.size() < 2 || tokens[1].text != "__future__")) break;
    head = std::max(tokens.back().line, tokens.back().last_line) + 1;
  }
  return std::min(head, lines);
}

// The first part of each module's name.
Strings imports_in(const std::string& script) {
  Strings names;
  for (const LogicalLine& statement : logical_lines(script)) {
    const std::vector<Token>& tokens = statement.tokens;
    bool is_in_list = false;
    bool is_from = false;
    for (size_t i = 0; i + 1 < tokens.size(); ++i) {
      const std::string& word = tokens[i].text;
      is_from = word != ";" && (is_from || word == "from");
      is_in_list = word != ";" && (is_in_list || (word == "import" && !is_from));
      if (word == "from" || (is_in_list && (word == "import" || word == ",")))
        add_once(names, tokens[i + 1].text);
    }
  }
  static const Pattern identifier(R"(^\w+$)");
  std::erase_if(names, [](const std::string& name) { return !identifier.found_in(name); });
  return names;
}

std::vector<fs::path> needed_by(const fs::path& file, const fs::path& root) {
  static const Pattern include(R"re((?m)^\s*#\s*include\s*"([^"]+)")re");
  const std::string text = join(lines_of(read_text(file)), "\n");
  std::vector<fs::path> files;
  if (file.extension() != ".py") {
    for (const std::string& header : include.all_in(text))
      files.push_back(file.parent_path() / header);
    return files;
  }
  for (const std::string& name : imports_in(text)) {
    files.push_back(root / (name + ".py"));
    // A checkout of torch beside the script is not what the case is to run.
    if (name == "torch" || !fs::is_directory(root / name)) continue;
    for (const auto& entry : fs::recursive_directory_iterator(root / name)) {
      if (entry.path().extension() == ".py") files.push_back(entry);
    }
  }
  return files;
}

}  // namespace

std::string with_variant(const std::string& script) {
  // The copy keeps a declaration such as `# coding: latin-1`, so it must keep the bytes too.
  static const Pattern declares_encoding(R"(^(?:[ \t\r]*(?:#.*)?\n)?[ \t]*#.*coding[:=])");
  Strings lines =
      lines_of(declares_encoding.found_in(valid_utf8(script)) ? script : decode_text(script));
  const size_t head = length_of_head(join(lines, "\n") + "\n", lines.size());
  // Taken away, for a script that reads arguments of its own.
  const Strings prelude = {
      "import os",
      "import sys",
      "",
      R"(if __name__ == "__main__":  # a spawned worker imports this file again, without the argument)",
      R"(    os.environ["CASE_VARIANT"] = sys.argv.pop(1))",
      R"(VARIANT = os.environ["CASE_VARIANT"]  # as in case.toml)",
      ""};
  const auto place = lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(head),
                                  prelude.begin(), prelude.end());
  if (head > 0 && !trim(lines[head - 1]).empty()) lines.insert(place, "");
  return join(lines, "\n") + "\n";
}

std::set<fs::path> neighbours_of(const fs::path& file) {
  const fs::path start = absolute_path(file);
  const fs::path root = start.parent_path();
  std::set<fs::path> found;
  for (std::vector<fs::path> unread = {start}; !unread.empty();) {
    const fs::path next = unread.back();
    unread.pop_back();
    for (const fs::path& needed : needed_by(next, root)) {
      const fs::path relative = needed.lexically_normal().lexically_relative(root);
      std::error_code unreadable;
      const bool is_neighbour = !relative.empty() && *relative.begin() != ".." &&
                                root / relative != start && fs::is_regular_file(needed, unreadable);
      if (is_neighbour && found.insert(relative).second) unread.push_back(root / relative);
    }
  }
  return found;
}

}  // namespace torchrepro
