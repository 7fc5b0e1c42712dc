#include "catalog/target_text.hpp"

#include <algorithm>

#include "host/files.hpp"

namespace torchrepro {
namespace {

bool is_source_file(const fs::path& path) {
  static const Pattern source(R"(\.(py|c|cc|cpp|cxx|cu|cuh|h|hpp|sh)$)");
  std::error_code unreadable;
  return source.found_in(path.string()) && fs::is_regular_file(path, unreadable);
}

std::string text_of(const fs::path& file) { return join(lines_of(read_text(file)), "\n"); }

}  // namespace

Strings sources_of(const Case& target) {
  Strings parts;
  if (target.language == Language::kCommand) {
    for (const std::string& word : target.command)
      parts.push_back(is_source_file(word) ? text_of(word) : word);
    return parts;
  }
  if (target.traits.has_manifest) {
    for (fs::recursive_directory_iterator entry(target.folder), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (is_source_file(*entry)) {
        parts.push_back(entry->path().lexically_relative(target.folder).string() + "\n" +
                        text_of(*entry));
      }
    }
    std::sort(parts.begin(), parts.end());
  }
  parts.push_back(text_of(target.source));
  return parts;
}

}  // namespace torchrepro
