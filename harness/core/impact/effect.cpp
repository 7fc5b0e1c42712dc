#include "impact/effect.hpp"

#include <array>

namespace torchrepro {

std::string name_of(Effect effect) {
  constexpr std::array kNames = {
      "starts-failing",    "stops-running", "changes-values", "workaround-can-go", "stops-failing",
      "fails-differently", "still-fails",   "flaky",          "not-compared",      "unaffected"};
  return kNames.at(static_cast<size_t>(effect));
}

std::string name_of(Blame blame) {
  constexpr std::array kNames = {"torch", "other", "unknown"};
  return kNames.at(static_cast<size_t>(blame));
}

}  // namespace torchrepro
