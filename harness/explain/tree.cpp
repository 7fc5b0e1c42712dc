#include "explain/tree.hpp"

#include <cstring>

#include "util/contains.hpp"

namespace torchrepro {

std::string Tree::relative(const std::string& path) const {
  if (!path.starts_with('/') || !path.ends_with(".py")) return "";
  std::error_code missing;
  // conda-forge reaches one site-packages through links of several names.
  const std::string inside =
      fs::canonical(path, missing).lexically_relative(fs::canonical(folder_, missing));
  return inside.starts_with("..") ? "" : inside;
}

const PythonSource* Tree::source(const std::string& file) {
  if (!sources_.contains(file)) {
    if (!fs::is_regular_file(folder_ / file)) return nullptr;
    sources_.emplace(file, PythonSource(read_file(folder_ / file)));
  }
  return &sources_.at(file);
}

Strings Tree::files_containing(const std::string& text) {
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

std::vector<Place> Tree::definitions_in(const std::string& file, const std::string& name) {
  std::vector<Place> places;
  const PythonSource* parsed = source(file);
  if (parsed == nullptr) return places;
  for (const Definition& each : parsed->definitions) {
    if (each.name != name && !each.name.ends_with("." + name)) continue;
    // What comes before the implementation has only `...` for a body.
    const auto is_stub = [&](const Place& earlier) {
      const Statement& first = parsed->statements[earlier.definition->begin];
      return earlier.definition->name == each.name && first.tokens.back().ends_with("overload");
    };
    std::erase_if(places, is_stub);
    places.push_back({.file = file, .source = parsed, .definition = &each});
  }
  return places;
}

std::vector<Place> Tree::definitions_of(const std::string& name) {
  constexpr size_t kMostFiles = 30;  // past this, the name says nothing
  const std::string outermost = name.substr(0, name.find('.'));
  Strings files = files_containing("def " + outermost + "(");
  for (const char* ending : {"(", ":", "["}) {
    for (const std::string& file : files_containing("class " + outermost + ending))
      add_once(files, file);
  }
  std::vector<Place> places;
  if (files.size() > kMostFiles) return places;
  for (const std::string& file : files) append(places, definitions_in(file, name));
  return places;
}

}  // namespace torchrepro
