// Compares what a reader of a checkpoint got with what it should have got.
#pragma once

#include "types/result.hpp"

namespace torchrepro {

struct ComparedValues {
  size_t count = 0;
  Strings differences;
  Strings caveats;
};

// Holds each name that the program records on both sides against the writer's value.
ComparedValues compare_with_writer(const Result& write, const Result& read, Tolerance tolerance);

// Holds what a reader was seen to load, and its first steps, against another reader's. Each side
// has one run or more, and later runs only show what varies by itself.
ComparedValues compare_with_reader(const std::vector<Result>& reference,
                                   const std::vector<Result>& read);

}  // namespace torchrepro
