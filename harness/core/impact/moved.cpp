#include "impact/moved.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "resolve/companions.hpp"

namespace torchrepro {

bool MovedParts::can_be_ruled_out() const {
  return !from_source.empty() ||
         !std::ranges::all_of(parts, [](const MovedPart& part) { return is_companion(part.name); });
}

Strings MovedParts::describe() const {
  Strings lines;
  if (!from_source.empty())
    lines.push_back(fmt::format("torch's source, {} to {}", from_source, to_source));
  for (const MovedPart& part : parts) {
    lines.push_back(fmt::format("{} {} to {}", part.name, part.from.empty() ? "none" : part.from,
                                part.to.empty() ? "none" : part.to));
  }
  return lines;
}

MovedParts moved_between(const InstalledPackages& before, const InstalledPackages& after) {
  MovedParts moved;
  const std::set<std::string> sources = {before.facts.source, after.facts.source};
  if (sources == std::set<std::string>{"conda", "pip"}) {
    moved.from_source = before.facts.source;
    moved.to_source = after.facts.source;
  }
  if (before.facts.python != after.facts.python)
    moved.parts.push_back(
        {.name = "python", .from = before.facts.python, .to = after.facts.python});
  std::set<std::string> names;
  for (const InstalledPackages* side : {&before, &after}) {
    for (const auto& [name, version] : side->facts.packages) names.insert(package_name(name));
  }
  // conda-forge packages the pybind11 headers apart, which torch's own wheels hold.
  for (const auto& [name, version] : before.installed) {
    if (after.installed.contains(name) && !name.starts_with("pybind11")) names.insert(name);
  }
  const auto version_in = [](const InstalledPackages& side, const std::string& name) {
    return side.installed.contains(name) ? side.installed.at(name) : "";
  };
  for (const std::string& name : names) {
    const MovedPart part{
        .name = name, .from = version_in(before, name), .to = version_in(after, name)};
    if (part.from != part.to && name != "pip" && !is_part_of_torch(name))
      moved.parts.push_back(part);
  }
  return moved;
}

}  // namespace torchrepro
