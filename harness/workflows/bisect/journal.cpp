#include "bisect/journal.hpp"

#include <fmt/format.h>

#include "envs/rank_variables.hpp"
#include "host/source_files.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

std::string search_key(const std::string& command, const Case& target) {
  Strings parts = {command, fs::current_path(), stamp_of_sources(target.folder)};
  if (target.folder != fs::current_path()) parts.push_back(stamp_of_sources(fs::current_path()));
  for (const auto& [name, value] : own_variables()) {
    // A search may be resumed from another terminal, or in another Slurm job.
    if (is_terminal_variable(name) || name.starts_with("SLURM_")) continue;
    parts.insert(parts.end(), {name, value});
  }
  for (const std::string& word : target.command) parts.push_back(stamp_of(word));
  for (const Requirement& requirement : target.dependencies.requirements) {
    const fs::path& local = requirement.local;
    parts.push_back(requirement.describe());
    if (!local.empty()) parts.push_back(stamp_of(local) + stamp_of_sources(local));
  }
  if (const std::optional<PythonProject>& project = target.dependencies.project) {
    parts.push_back(stamp_of_sources(project->folder));
    for (const char* name : {"uv.lock", "requirements.txt"})
      parts.push_back(stamp_of(project->folder / name));
  }
  for (const std::string& folder : split(variable("PYTHONPATH"), ':')) {
    if (!folder.empty()) parts.push_back(stamp_of_sources(folder));
  }
  return fingerprint(parts);
}

Journal::Journal(const fs::path& folder, const std::string& key, bool restart)
    : file_(folder / (key + ".unfinished")),
      lock_(FileLock::try_acquire(file_, FileLock::Mode::kExclusive)) {
  // Each line ends with a full stop, so that a partly written one can be ignored.
  static const Pattern entry(R"(^(\w+) (\d{1,18}) \.$)");
  if (!lock_) return;
  if (restart) fs::resize_file(file_, 0);
  for (const std::string& line : lines_of(read_file(file_))) {
    if (const std::optional<Strings> group = entry.groups_in(line)) {
      earlier_[group->front()].push_back(std::stoll(group->back()));
    }
  }
}

std::vector<int64_t> Journal::cells_of(const std::string& candidate) const {
  return earlier_.contains(candidate) ? earlier_.at(candidate) : std::vector<int64_t>();
}

void Journal::add(const std::string& candidate, int64_t cell) {
  if (lock_) append_to_file(file_, fmt::format("{} {} .\n", candidate, cell));
}

void Journal::discard() {
  if (lock_) fs::remove(file_);
  lock_.reset();
}

}  // namespace torchrepro
