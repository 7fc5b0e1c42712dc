// The interface through which an explanation reads the parsed Python files of one torch.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "explain/diff.hpp"
#include "explain/python_source.hpp"

namespace torchrepro {

// A definition and its file. The pointers are valid for as long as their SourceTree lives.
struct Place {
  std::string file;  // relative to the torch folder
  const PythonSource* source = nullptr;
  const Definition* definition = nullptr;

  [[nodiscard]] Span statements() const { return definition->statements; }

  // Returns a path such as "torch/optim/sgd.py".
  [[nodiscard]] std::string path() const { return "torch/" + file; }
};

class SourceTree {
 public:
  virtual ~SourceTree() = default;

  // Returns `path` relative to the torch folder, or "" if it is not a Python file of this tree.
  [[nodiscard]] virtual std::string relative(const std::string& path) const = 0;

  // Returns null if there is no such file, or if it has a syntax error.
  virtual const PythonSource* source(const std::string& file) = 0;

  // The syntax error of each file for which source() has met one.
  [[nodiscard]] virtual const std::map<std::string, std::string>& syntax_errors() const = 0;

  virtual Strings files_containing(const std::string& text) = 0;

  // These find the definitions called `name`, or whose dotted name ends in it: "step" finds
  // "SGD.step". The stubs that @overload marks are left out.
  std::vector<Place> definitions_of(const std::string& name);
  std::vector<Place> definitions_in(const std::string& file, const std::string& name);
};

}  // namespace torchrepro
