// A server skips the requests that do not reshape into points, by catching reshape's exception.

#include "torchrepro/case.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <c10/util/Exception.h>
#include <gtest/gtest.h>

#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

template <typename Caught>
std::optional<at::Tensor> try_reshape(const at::Tensor& request) {
  try {
    return request.reshape({-1, 3});
  } catch (const Caught&) {
    return std::nullopt;
  }
}

std::optional<at::Tensor> points_of(const at::Tensor& request, const std::string& variant) {
  if (variant == "broken") return try_reshape<std::runtime_error>(request);
  if (variant == "c10_error_only") return try_reshape<c10::Error>(request);
  return try_reshape<std::exception>(request);
}

TEST(ReshapeExceptionType, SkipsTheMalformedRequest) {
  const std::string variant = torchrepro::variant({"broken", "fixed", "c10_error_only"});

  std::vector<at::Tensor> sums;
  for (const double length : {6, 37, 3}) {
    const auto points = points_of(at::arange(length, torchrepro::device()), variant);
    if (points) sums.push_back(points->sum(1));
  }
  torchrepro::check_close("sum of each point", at::cat(sums), at::tensor({3.F, 12.F, 3.F}));
}

}  // namespace
