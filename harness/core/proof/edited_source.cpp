#include "proof/edited_source.hpp"

#include <algorithm>
#include <tuple>

namespace torchrepro {
namespace {

// At one line, members are added before what follows their class, and imports before their users.
auto order_in_file(const SourceChange* change) {
  return std::tuple(change->lines.begin, change->lines.size() > 0,
                    -static_cast<int>(change->scope.size()), change->name != "annotations",
                    change->good_lines.begin);
}

EditedFile edited(const std::string* text, Changes changes) {
  for (const SourceChange* change : changes) {
    if (change->kind == SourceChange::Kind::kModule)
      return {.text = change->text, .applied = {change}};
  }
  std::ranges::stable_sort(changes, {}, order_in_file);
  const Strings lines = text == nullptr ? Strings() : lines_of(*text);
  EditedFile file;
  size_t next = 0;
  const auto keep_until = [&](size_t end) {
    for (; next < std::min(end, lines.size()); ++next) file.text += lines[next] + "\n";
  };
  for (const SourceChange* change : changes) {
    if (change->lines.begin < next) continue;
    keep_until(change->lines.begin);
    const bool is_definition =
        change->kind == SourceChange::Kind::kFunction || change->kind == SourceChange::Kind::kClass;
    if (is_definition && change->lines.size() == 0 && !file.text.empty())
      file.text += change->scope.empty() ? "\n\n" : "\n";
    file.text += change->text;
    next = change->lines.end;
    file.applied.push_back(change);
  }
  keep_until(lines.size());
  return file;
}

}  // namespace

std::map<std::string, EditedFile> edited_files(const Changes& changes, TorchPair& sources) {
  std::map<std::string, Changes> by_file;
  for (const SourceChange* change : changes) by_file[change->file()].push_back(change);
  std::map<std::string, EditedFile> files;
  for (const auto& [file, own] : by_file) files[file] = edited(sources.bad_text(file), own);
  return files;
}

}  // namespace torchrepro
