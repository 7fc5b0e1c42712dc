// The Python files of an installed torch, read from disk when first needed.
#pragma once

#include <map>
#include <string>

#include "explain/python_source.hpp"
#include "explain/source_tree.hpp"
#include "util/path.hpp"

namespace torchrepro {

class InstalledSourceTree : public SourceTree {
 public:
  explicit InstalledSourceTree(fs::path torch_folder) : folder_(std::move(torch_folder)) {}

  [[nodiscard]] std::string relative(const std::string& path) const override;
  const PythonSource* source(const std::string& file) override;
  Strings files_containing(const std::string& text) override;

 private:
  fs::path folder_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, PythonSource> sources_;
};

}  // namespace torchrepro
