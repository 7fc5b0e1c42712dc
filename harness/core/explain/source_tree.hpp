// The Python files of one installed torch, read when first needed.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "explain/diff.hpp"
#include "explain/python_source.hpp"

namespace torchrepro {

// A definition in a tree. It points into that tree.
struct Place {
  std::string file;  // relative to the torch folder
  const PythonSource* source = nullptr;
  const Definition* definition = nullptr;

  [[nodiscard]] Span statements() const {
    return {.begin = definition->begin, .end = definition->end};
  }

  // "torch/optim/sgd.py".
  [[nodiscard]] std::string path() const { return "torch/" + file; }
};

class SourceTree {
 public:
  virtual ~SourceTree() = default;

  // "" if `path` is no Python file of this tree.
  [[nodiscard]] virtual std::string relative(const std::string& path) const = 0;

  // Null if there is no such file.
  virtual const PythonSource* source(const std::string& file) = 0;

  virtual Strings files_containing(const std::string& text) = 0;

  // Those called `name`, or whose name ends in it: "step" finds "SGD.step". Overloads are left out.
  std::vector<Place> definitions_of(const std::string& name);
  std::vector<Place> definitions_in(const std::string& file, const std::string& name);
};

}  // namespace torchrepro
