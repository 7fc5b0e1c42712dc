#include "explain/source_tree.hpp"

#include "util/contains.hpp"

namespace torchrepro {

std::vector<Place> SourceTree::definitions_in(const std::string& file, const std::string& name) {
  std::vector<Place> places;
  const PythonSource* parsed = source(file);
  if (parsed == nullptr) return places;
  for (const Definition& each : parsed->definitions) {
    if (each.name != name && !each.name.ends_with("." + name)) continue;
    // The implementation replaces the @overload stubs that come before it.
    const auto is_stub = [&](const Place& earlier) {
      const Statement& first = parsed->statements[earlier.definition->statements.begin];
      return earlier.definition->name == each.name && first.tokens.back().ends_with("overload");
    };
    std::erase_if(places, is_stub);
    places.push_back({.file = file, .source = parsed, .definition = &each});
  }
  return places;
}

std::vector<Place> SourceTree::definitions_of(const std::string& name) {
  constexpr size_t kMaxFiles = 30;  // A name in more files is too common to identify anything.
  const std::string outermost = name.substr(0, name.find('.'));
  Strings files = files_containing("def " + outermost + "(");
  for (const char* ending : {"(", ":", "["}) {
    for (const std::string& file : files_containing("class " + outermost + ending))
      add_once(files, file);
  }
  std::vector<Place> places;
  if (files.size() > kMaxFiles) return places;
  for (const std::string& file : files) append(places, definitions_in(file, name));
  return places;
}

}  // namespace torchrepro
