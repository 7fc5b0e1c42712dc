// Gives each trial of a reduction a folder that reads like the user's, and takes its writes.
#pragma once

#include <map>
#include <set>

#include "host/files.hpp"

namespace torchrepro {

class FolderMirror {
 public:
  // Notes the files in the current folder and in that of `script`, before the script first runs.
  explicit FolderMirror(const fs::path& script);

  // Notes what the script has written since then. A mirror lacks those files, so that a smaller
  // script cannot come to rely on them.
  void note_outputs();

  // From now on, a mirror has a copy of each output that existed before. Returns whether any did.
  bool copy_outputs();

  // Makes a mirror in an empty folder. What the script only reads is a symbolic link. Returns
  // those.
  [[nodiscard]] std::vector<fs::path> make_in(const fs::path& folder) const;

  // Returns where a mirror in `folder` has one of the user's paths.
  [[nodiscard]] fs::path place_of(const fs::path& path, const fs::path& folder) const {
    return (folder / path.lexically_relative(root_)).lexically_normal();
  }

 private:
  using Times = std::map<fs::path, fs::file_time_type>;

  [[nodiscard]] Times modification_times() const;
  void open_down_to(fs::path folder);

  fs::path script_;
  fs::path root_;
  Times before_;
  std::set<fs::path> real_folders_;
  std::set<fs::path> outputs_;
  bool copies_outputs_ = false;
};

}  // namespace torchrepro
