#include "envs/installed_packages.hpp"

#include "envs/rank_variables.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "process/command.hpp"
#include "resolve/companions.hpp"
#include "util/contains.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

Variables records_in(const fs::path& site_folder) {
  static const Pattern record(R"(^(.+)-([^-]+)\.dist-info$)");
  Variables packages;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(site_folder, absent)) {
    if (const auto parts = record.groups_in(entry.path().filename().string()))
      packages[parts->front()] = parts->back();
  }
  return packages;
}

Variables packages_in(const Strings& site_folders) {
  Variables packages;
  for (const std::string& folder : site_folders) {
    for (const auto& [name, version] : records_in(folder))
      packages.emplace(package_name(name), version);
  }
  return packages;
}

Strings requirements_of(const std::string& package, const Strings& site_folders) {
  static const Pattern requirement(R"((?m)^Requires-Dist: *([^\r\n]+))");
  static const Pattern of_an_extra(R"(\bextra *==)");
  for (const fs::path folder : site_folders) {
    const Variables records = records_in(folder);
    if (!records.contains(package)) continue;
    const fs::path record = folder / (package + "-" + records.at(package) + ".dist-info");
    Strings lines = requirement.all_in(read_tail(record / "METADATA", 1U << 22U));
    std::erase_if(lines, [](const std::string& line) { return of_an_extra.found_in(line); });
    return lines;
  }
  return {};
}

std::string why_companions_do_not_load(const fs::path& interpreter, const Strings& names) {
  if (names.empty()) return "";
  Command command{
      .arguments = {interpreter, "-I", fixtures_folder() / "python/torchrepro/_companions.py"},
      .variables = clean_variables()};
  append(command.arguments, names);
  const Captured captured = capture(command, 600);
  if (captured.status.ok()) return "";
  const std::string said = trim(last_lines(captured.output, 1));
  return said.empty() ? "importing " + join(names, " and ") + " " + captured.describe_failure()
                      : said;
}

}  // namespace torchrepro
