#include "reduce/folder_mirror.hpp"

#include <algorithm>
#include <deque>

namespace torchrepro {
namespace {

std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  std::error_code unreadable;
  return {fs::directory_iterator(folder, unreadable), fs::directory_iterator()};
}

}  // namespace

FolderMirror::FolderMirror(const fs::path& script) : script_(script), root_(fs::current_path()) {
  while (*script.lexically_relative(root_).begin() == "..") root_ = root_.parent_path();
  root_ = root_.parent_path();  // A script may read "../data".
  open_down_to(fs::current_path());
  open_down_to(script.parent_path());
  before_ = modification_times();
}

void FolderMirror::open_down_to(fs::path folder) {
  while (real_folders_.insert(folder).second && folder != root_) folder = folder.parent_path();
}

// Goes breadth first, so that a large data set does not hide the folders beside it.
FolderMirror::Times FolderMirror::modification_times() const {
  constexpr size_t kMostFiles = 50'000;
  Times times;
  for (std::deque<fs::path> waiting = {fs::current_path(), script_.parent_path()};
       !waiting.empty() && times.size() < kMostFiles; waiting.pop_front()) {
    for (const fs::directory_entry& entry : entries_of(waiting.front())) {
      std::error_code gone;
      const std::string name = entry.path().filename();
      if (name.starts_with('.') || name == "__pycache__" || entry.is_symlink(gone)) continue;
      if (times.emplace(entry, entry.last_write_time(gone)).second && entry.is_directory(gone))
        waiting.push_back(entry);
    }
  }
  return times;
}

void FolderMirror::note_outputs() {
  for (const auto& [path, time] : modification_times()) {
    const bool existed = before_.contains(path);
    if (existed && before_.at(path) == time) continue;
    if (existed && fs::is_directory(path)) {
      open_down_to(path);
    } else if (outputs_.insert(path).second && before_.contains(path.parent_path())) {
      open_down_to(path.parent_path());
    }
  }
}

bool FolderMirror::copy_outputs() {
  copies_outputs_ = true;
  return std::ranges::any_of(outputs_,
                             [this](const fs::path& each) { return before_.contains(each); });
}

std::vector<fs::path> FolderMirror::make_in(const fs::path& folder) const {
  std::vector<fs::path> links;
  for (const fs::path& real : real_folders_) {
    make_folders(place_of(real, folder));
    for (const fs::directory_entry& entry : entries_of(real)) {
      const fs::path& path = entry.path();
      std::error_code gone;
      if (real_folders_.contains(path) || path == script_ || path.filename() == "__pycache__")
        continue;
      if (!outputs_.contains(path)) {
        fs::create_symlink(path, links.emplace_back(place_of(path, folder)));
      } else if (copies_outputs_ && before_.contains(path)) {
        fs::copy_file(path, place_of(path, folder), gone);
      }
    }
  }
  return links;
}

}  // namespace torchrepro
