// A gradient reversal layer reads its strength from a thread_local in backward.

#include "torchrepro/case.hpp"

#include <ATen/ops/arange.h>
#include <c10/util/ThreadLocalDebugInfo.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/custom_function.h>

#include <memory>
#include <string>

#include "torchrepro/autograd_thread.hpp"

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Every thread has its own copy of this variable, and autograd's worker never sets its copy.
thread_local double strength = 1;

// This holds the same setting in a slot that at::ThreadLocalState carries to the worker.
struct CarriedStrength : c10::DebugInfoBase {
  double value = strength;
};

std::string variant;
bool ran_on_worker = false;

double strength_in_backward(AutogradContext* context) {
  if (variant == "fixed") return context->saved_data["strength"].toDouble();
  if (variant == "debug_info") {
    const auto* info = c10::ThreadLocalDebugInfo::get(c10::DebugInfoKind::PRODUCER_INFO);
    return dynamic_cast<const CarriedStrength&>(*info).value;
  }
  return strength;
}

struct ReverseGradient : torch::autograd::Function<ReverseGradient> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x) {
    if (variant == "fixed") context->saved_data["strength"] = strength;
    return x.clone();
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    ran_on_worker = torchrepro::autograd_thread::is_current();
    return {gradients[0].mul(-strength_in_backward(context))};
  }
};

TEST(AutogradThreadState, BackwardUsesTheCallersStrength) {
  variant = torchrepro::variant({"broken", "fixed", "debug_info", "calling_thread"});
  strength = 0.25;
  const c10::DebugInfoGuard carried(
      c10::DebugInfoKind::PRODUCER_INFO,
      variant == "debug_info" ? std::make_shared<CarriedStrength>() : nullptr);

  const at::Tensor x = at::arange(1.0, 5.0, torchrepro::device()).requires_grad_();
  const at::Tensor loss = ReverseGradient::apply(x).square().sum();
  if (variant == "calling_thread") {
    loss.backward();
    torchrepro::check("backward stayed on the calling thread", !ran_on_worker);
  } else {
    torchrepro::autograd_thread::backward(loss);
    torchrepro::check("backward ran on autograd's worker", ran_on_worker);
  }
  torchrepro::check_close("reversed gradient", x.grad(), x.detach().mul(2 * -0.25));
}

}  // namespace
