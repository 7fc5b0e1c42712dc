// A test suite fails in several ways at once, and an upgrade must show each that is new.
#pragma once

#include <vector>

#include "judge/result.hpp"

namespace torchrepro {

// Each is a copy of the new version's result, with that one failure.
struct News {
  std::vector<Result> started;  // of a target or a test that did not fail before
  std::vector<Result> changed;  // of one that failed in another way
};

News news_between(const Result& before, const Result& after);

}  // namespace torchrepro
