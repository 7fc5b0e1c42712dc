#include "options/project_defaults.hpp"

#include <fmt/format.h>

#include "catalog/plain_target.hpp"
#include "config.hpp"
#include "options/python_project_options.hpp"
#include "reporters/output.hpp"

namespace torchrepro::cli {

void resolve_case_names(const Project& project, Strings& targets) {
  for (std::string& target : targets) {
    if (target.find('/') != std::string::npos || is_plain_file(target)) continue;
    if (const std::optional<fs::path> folder = project.case_named(target))
      target = relative_folder(*folder);
  }
}

Strings fill_in_targets(const Project& project, TargetOptions& options) {
  resolve_case_names(project, options.targets);
  choose_python_project(options, !project.is_ignored);
  if (!options.targets.empty() || options.command || project.cases.empty()) return {};
  options.targets = project.targets();
  return {"cases"};
}

void print_used_keys(const Project& project, const Strings& keys) {
  if (keys.empty()) return;
  print_note(
      printable(fmt::format("taking {} from {}; --no-project ignores this file\n", join(keys, ", "),
                            project.file.lexically_proximate(fs::current_path()).string())));
}

Strings default_torch(const Project& project) {
  return project.torch.empty() ? split(config::kDefaultTorch, ',') : project.torch;
}

std::string relative_folder(const fs::path& folder) {
  return "." / folder.lexically_proximate(fs::current_path());
}

}  // namespace torchrepro::cli
