// Colours text and aligns columns for a terminal.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "types/result.hpp"

namespace torchrepro {

bool is_terminal(std::FILE* stream);

struct Style {
  bool colour = false;

  // Turns colour on if the stream is a terminal, unless NO_COLOR is set.
  static Style of(std::FILE* stream);

  [[nodiscard]] std::string paint(const std::string& text, Verdict verdict) const;
  [[nodiscard]] std::string bold(const std::string& text) const;
};

// Lines up the columns. A row of one entry is a heading, and does not widen the first column.
std::string align(const std::vector<Strings>& rows);

}  // namespace torchrepro
