// The Python files of an installed torch, read and parsed when first needed.
#pragma once

#include <map>
#include <string>

#include "envs/python_parser.hpp"
#include "explain/source_tree.hpp"
#include "util/path.hpp"

namespace torchrepro {

class InstalledSourceTree : public SourceTree {
 public:
  // `interpreter` is that of torch's environment, which knows the syntax that this torch uses.
  InstalledSourceTree(fs::path torch_folder, fs::path interpreter)
      : folder_(std::move(torch_folder)), parser_(std::move(interpreter)) {}

  [[nodiscard]] std::string relative(const std::string& path) const override;
  const PythonSource* source(const std::string& file) override;
  [[nodiscard]] const std::map<std::string, std::string>& syntax_errors() const override {
    return syntax_errors_;
  }
  Strings files_containing(const std::string& text) override;

 private:
  fs::path folder_;
  PythonParser parser_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, PythonSource> sources_;
  std::map<std::string, std::string> syntax_errors_;
};

}  // namespace torchrepro
