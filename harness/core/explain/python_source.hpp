// A parsed Python file, in a form that compares two versions of it by what they do. Comments,
// docstrings, annotations, quotes and layout are left out of the tokens.
#pragma once

#include <string>
#include <vector>

#include "explain/diff.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace torchrepro {

// Both count from 0, and the column counts characters.
struct SourcePosition {
  size_t line = 0;
  size_t column = 0;
};

// A logical line: a simple statement, a decorator, or the header of a block, such as `if x:`.
struct Statement {
  SourcePosition start;
  SourcePosition end;  // just after its last token
  // Never empty. A string is one double quote and its content, whatever its prefix and quotes were.
  Strings tokens;
  std::string key;  // equal for statements that differ only in their formatting
};

// A function or a class with its decorators, or the whole module.
struct Definition {
  std::string name;  // "Class.method", or "<module>"
  bool is_class = false;
  SourcePosition start;
  SourcePosition end;
  Span statements;  // indices into PythonSource::statements

  // Returns "method" for "Class.method".
  [[nodiscard]] std::string bare_name() const { return name.substr(name.rfind('.') + 1); }
};

struct PythonSource {
  // Reads what fixtures/python/torchrepro/_parse_source.py answers for a file.
  static PythonSource from_json(const Json& json);

  // Why the file is not valid Python, such as "line 3: invalid syntax". The other fields then
  // describe only the lines above that error.
  std::string syntax_error;
  Strings lines;
  Strings line_keys;  // the tokens on each line, without commas; "" for a line that has none
  std::vector<Statement> statements;
  std::vector<Definition> definitions;  // the module first, and each before those inside it
  Strings imports;                      // the modules that it imports by an absolute name
  // How many lines must stay at the top: comments, the docstring and imports from __future__.
  size_t header_lines = 0;

  // Returns the index of the statement on `line`, or else of the next, or `statements.size()`.
  [[nodiscard]] size_t statement_at(size_t line) const;

  [[nodiscard]] const Definition& innermost_around(size_t statement) const;
};

}  // namespace torchrepro
