#include "types/cell_key.hpp"

#include <fmt/format.h>

#include "util/text.hpp"

namespace torchrepro {

std::string CellKey::title() const {
  return fmt::format("{}, torch {}, {}, {}", trim(case_name + " " + variant), torch, device,
                     count_of(ranks, "rank"));
}

}  // namespace torchrepro
