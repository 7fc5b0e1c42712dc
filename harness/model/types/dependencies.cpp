#include "types/dependencies.hpp"

#include "util/contains.hpp"

namespace torchrepro {

Strings Dependencies::identity() const {
  Strings parts = constraints;
  append(parts, options);
  for (const Requirement& each : requirements)
    parts.push_back(each.describe() + (each.alone ? " alone" : ""));
  return parts;
}

}  // namespace torchrepro
