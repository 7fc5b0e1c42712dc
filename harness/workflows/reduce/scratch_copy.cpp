#include "reduce/scratch_copy.hpp"

#include <unistd.h>

#include "util/contains.hpp"
#include "util/json.hpp"

namespace torchrepro {

bool has_landlock() {
  constexpr int kCreateRuleset = 444;
  constexpr int kAskForTheVersion = 1;
  return syscall(kCreateRuleset, nullptr, 0, kAskForTheVersion) > 0;
}

ScratchCopy::ScratchCopy(const FolderMirror& mirror, const fs::path& script,
                         const std::string& source, const Strings& writable)
    : links_(mirror.make_in(scratch_.path() / "mirror")),
      start_folder_(mirror.place_of(fs::current_path(), scratch_.path() / "mirror")),
      variables_({{"TMPDIR", scratch_.path() / "tmp"}, {"PYTHONDONTWRITEBYTECODE", "1"}}) {
  const fs::path copy = mirror.place_of(script, scratch_.path() / "mirror");
  fs::remove(copy);  // A link would lead the write to the user's file.
  std::erase(links_, copy);
  write_file(copy, source);
  make_folders(scratch_.path() / "tmp");
  if (contains(writable, "/")) return;
  Strings folders = writable;
  folders.push_back(scratch_.path());
  const std::string caches = variable("XDG_CACHE_HOME");
  variables_["TORCHREPRO_WRITABLE"] =
      dump_line({{"folders", folders},
                 {"caches", Strings{caches.empty() ? variable("HOME") + "/.cache" : caches}}});
}

void ScratchCopy::confine(Case& target) const {
  target.start_folder = start_folder_;
  set_all(target.variables, variables_);
}

bool ScratchCopy::is_whole() const {
  return std::ranges::all_of(links_, [](const fs::path& each) { return fs::is_symlink(each); });
}

}  // namespace torchrepro
