// This file is valid as C++17 and as C++20. The variants differ only in the flags in case.toml.

#ifndef NARROW_HEADERS
#include <ATen/ATen.h>
#endif

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>

#include "torchrepro/case.hpp"

namespace {

TEST(Cxx17Build, ComputesRunningSums) {
  torchrepro::variant({"broken", "fixed", "narrow_headers"});
  torchrepro::record("__cplusplus", __cplusplus);

  const at::Tensor sums = at::arange(1.0, 5.0).cumsum(0);
  torchrepro::check_close("running sums", sums, at::tensor({1.F, 3.F, 6.F, 10.F}));
}

}  // namespace
