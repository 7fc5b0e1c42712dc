#include "types/tolerance.hpp"

#include <fmt/format.h>

#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {

void SameAcross::add_axes(const Strings& names) {
  const Strings known = {"ranks", "torch", "devices"};
  for (const std::string& name : names) {
    if (!contains(known, name)) {
      throw UsageError(
          fmt::format(R"(values cannot be held across "{}"{})", name, suggestion(name, known)));
    }
    add_once(axes, name);
  }
}

}  // namespace torchrepro
