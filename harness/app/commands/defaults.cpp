#include "commands/defaults.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/catalog.hpp"
#include "catalog/plain_target.hpp"
#include "config.hpp"

namespace torchrepro::cli {
namespace {

// Says which keys had a part in the call, since the file may be several folders up.
void announce(const Project& project, const Strings& keys) {
  if (keys.empty()) return;
  print_for_people(
      printable(fmt::format("taking {} from {}; --no-project leaves it out\n", join(keys, ", "),
                            project.file.lexically_proximate(fs::current_path()).string())),
      true);
}

std::string nearby(const fs::path& folder) {
  return "." / folder.lexically_proximate(fs::current_path());
}

// A project's case goes before the catalogue's of the same name.
void resolve_names(const Project& project, Strings& targets) {
  for (std::string& target : targets) {
    if (target.find('/') != std::string::npos || is_plain_file(target)) continue;
    if (const std::optional<fs::path> folder = project.case_named(target)) target = nearby(*folder);
  }
}

// Returns the keys that it used.
Strings fill_targets(const Project& project, Strings& targets, bool has_a_command) {
  resolve_names(project, targets);
  if (!targets.empty() || has_a_command || project.cases.empty()) return {};
  targets = project.targets();
  return {"cases"};
}

Strings as_list(const std::vector<int>& counts) {
  return counts.empty() ? Strings() : Strings{fmt::format("{}", fmt::join(counts, ","))};
}

}  // namespace

Strings default_torch(const Project& project) {
  return project.torch.empty() ? split(config::kDefaultTorch, ',') : project.torch;
}

void fill_in(const Project& project, RunOptions& options) {
  Strings used = fill_targets(project, options.targets, options.command.has_value());
  if (options.torch.empty()) {
    options.torch = default_torch(project);
    if (!project.torch.empty()) used.emplace_back("torch");
  }
  // A count would start a script as torchrun does, and `git bisect` takes one cell.
  const bool takes_counts = !options.command && !options.git_bisect &&
                            std::ranges::none_of(options.targets, is_plain_file);
  if (takes_counts && options.ranks.empty() && options.gpus.empty()) {
    options.ranks = as_list(project.ranks);
    options.gpus = as_list(project.gpus);
    if (!options.ranks.empty()) used.emplace_back("ranks");
    if (!options.gpus.empty()) used.emplace_back("gpus");
  }
  announce(project, used);
}

void fill_in(const Project& project, UpgradeOptions& options) {
  announce(project, fill_targets(project, options.targets, options.command.has_value()));
}

void fill_in(const Project& project, BisectOptions& options) {
  resolve_names(project, options.targets);
}

void fill_in(const Project& project, BenchOptions& options) {
  Strings used = fill_targets(project, options.targets, options.command.has_value());
  if (options.torch.empty() && !project.torch.empty()) {
    options.torch = {project.torch.back()};
    used.emplace_back("torch");
  }
  announce(project, used);
}

void fill_in(const Project& project, MatchOptions& options) {
  resolve_names(project, options.cases);
  for (const std::string& folder : project.targets()) {
    if (!case_folders_in(folder).empty()) options.cases.push_back(folder);
  }
}

void fill_in(const Project& project, NewOptions& options) {
  const bool is_a_name = !options.folder.empty() && !options.folder.starts_with('.') &&
                         options.folder.find('/') == std::string::npos &&
                         !is_plain_file(options.folder);
  if (is_a_name && !project.cases.empty()) {
    const std::optional<fs::path> known = project.case_named(options.folder);
    if (known || !options.fill)
      options.folder = nearby(known.value_or(project.cases.front() / options.folder));
  }
  if (options.fill && options.torch.empty()) options.torch = default_torch(project);
}

void fill_in(const Project& project, ListOptions& options) {
  options.project = project;
  announce(project, fill_targets(project, options.targets, false));
}

}  // namespace torchrepro::cli
