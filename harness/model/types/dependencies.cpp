#include "types/dependencies.hpp"

#include "util/contains.hpp"

namespace torchrepro {

Strings Dependencies::identity() const {
  Strings parts = constraints;
  append(parts, options);
  for (const Requirement& each : requirements)
    parts.push_back(each.describe() + (each.alone ? " alone" : ""));
  for (const auto& [name, version] : pins) append(parts, {name, version});
  if (project) {
    append(parts, {project->folder, join(project->extras, ","), project->with_tests ? "tests" : "",
                   project->needs_pytest ? "pytest" : ""});
  }
  return parts;
}

}  // namespace torchrepro
