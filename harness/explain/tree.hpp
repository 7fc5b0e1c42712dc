// The Python files of one installed torch, read when first needed.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "explain/diff.hpp"
#include "explain/python_source.hpp"
#include "util/files.hpp"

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

class Tree {
 public:
  explicit Tree(fs::path torch_folder) : folder_(std::move(torch_folder)) {}

  // "" if `path` is no Python file of this tree.
  [[nodiscard]] std::string relative(const std::string& path) const;

  // Null if there is no such file.
  const PythonSource* source(const std::string& file);

  Strings files_containing(const std::string& text);

  // Those called `name`, or whose name ends in it: "step" finds "SGD.step". Overloads are left out.
  std::vector<Place> definitions_of(const std::string& name);
  std::vector<Place> definitions_in(const std::string& file, const std::string& name);

 private:
  fs::path folder_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, PythonSource> sources_;
};

}  // namespace torchrepro
