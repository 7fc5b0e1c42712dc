// An extension writes its own autograd Node, and owns it as torch's own code used to.

#include "torchrepro/case.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include <memory>

namespace {

using torch::autograd::variable_list;

struct CubeBackward : torch::autograd::Node {
  variable_list apply(variable_list&& gradients) override { return {gradients[0].mul(slope)}; }
  at::Tensor slope;
};

at::Tensor cube(const at::Tensor& x) {
#ifdef SHARED_PTR
  const std::shared_ptr<CubeBackward> node(new CubeBackward, torch::autograd::deleteNode);
#else
  const auto node = c10::make_intrusive<CubeBackward>();
#endif
  node->set_next_edges(torch::autograd::collect_next_edges(x));
  node->slope = x.detach().square().mul(3);
  const at::Tensor result = x.detach().pow(3);
  torch::autograd::set_history(result, node);
  return result;
}

TEST(NodeSharedPtr, DifferentiatesACube) {
  torchrepro::variant({"broken", "fixed"});

  const at::Tensor x = at::arange(1.0, 4.0, torchrepro::device()).requires_grad_();
  cube(x).sum().backward();
  torchrepro::check_close("gradient", x.grad(), at::tensor({3.F, 12.F, 27.F}));
}

}  // namespace
