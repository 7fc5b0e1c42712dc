// Searches a text for many regular expressions in one pass.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "util/pattern.hpp"

namespace torchrepro {

class PatternSet {
 public:
  explicit PatternSet(std::vector<Pattern> patterns);

  // Returns the indexes of the patterns that are found in `text`, in no particular order.
  [[nodiscard]] std::vector<int> found_in(std::string_view text) const;

 private:
  struct Compiled;

  std::vector<Pattern> patterns_;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace torchrepro
