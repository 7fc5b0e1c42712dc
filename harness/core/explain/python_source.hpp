// Enough of Python's syntax to compare two versions of a file by what they do. Comments,
// docstrings, annotations, quotes and layout are left out of the tokens.
#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace torchrepro {

// Lines are counted from 0.
struct Statement {
  size_t first_line = 0;
  size_t last_line = 0;
  size_t indent = 0;
  Strings tokens;
  std::string key;  // equal for statements that do the same
};

// A function, a class or the whole module: the statements from `begin` to before `end`.
struct Definition {
  std::string name;  // "Class.method", or "<module>"
  size_t begin = 0;
  size_t end = 0;
  bool is_class = false;

  // "method".
  [[nodiscard]] std::string bare_name() const { return name.substr(name.rfind('.') + 1); }
};

struct PythonSource {
  explicit PythonSource(const std::string& text);

  Strings lines;
  Strings line_keys;  // "" for a line that does nothing
  std::vector<Statement> statements;
  std::vector<Definition> definitions;  // the module first, and each before those inside it

  // The one that holds `line`, or the next; `statements.size()` if there is none.
  [[nodiscard]] size_t statement_at(size_t line) const;

  [[nodiscard]] const Definition& innermost_around(size_t statement) const;
};

}  // namespace torchrepro
