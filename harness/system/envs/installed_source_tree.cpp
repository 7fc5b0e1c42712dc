#include "envs/installed_source_tree.hpp"

#include <cstring>

#include "host/files.hpp"

namespace torchrepro {

std::string InstalledSourceTree::relative(const std::string& path) const {
  if (!path.starts_with('/') || !path.ends_with(".py")) return "";
  std::error_code missing;
  // Compares real paths, because conda-forge has symbolic links to its site-packages folder.
  const std::string inside =
      fs::canonical(path, missing).lexically_relative(fs::canonical(folder_, missing));
  return inside.starts_with("..") ? "" : inside;
}

const PythonSource* InstalledSourceTree::source(const std::string& file) {
  if (!sources_.contains(file)) {
    if (!fs::is_regular_file(folder_ / file)) return nullptr;
    sources_.emplace(file, parser_.parse(read_file(folder_ / file)));
  }
  const PythonSource& source = sources_.at(file);
  if (source.syntax_error.empty()) return &source;
  syntax_errors_[file] = source.syntax_error;
  return nullptr;
}

Strings InstalledSourceTree::files_containing(const std::string& text) {
  if (texts_.empty()) {
    std::error_code unreadable;
    for (fs::recursive_directory_iterator entry(folder_, unreadable), end; entry != end;
         entry.increment(unreadable)) {
      const std::string file = entry->path().lexically_relative(folder_);
      if (file == "include" || file == "testing/_internal" || file.ends_with("__pycache__"))
        entry.disable_recursion_pending();
      if (file.ends_with(".py") && entry->is_regular_file())
        texts_[file] = read_file(entry->path());
    }
  }
  Strings files;
  for (const auto& [file, content] : texts_) {
    if (memmem(content.data(), content.size(), text.data(), text.size()) != nullptr)
      files.push_back(file);
  }
  return files;
}

}  // namespace torchrepro
