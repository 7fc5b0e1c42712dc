// How gpu-check exits, beside 0.
#pragma once

namespace torchrepro::gpu_check {

constexpr int kFailed = 1;
constexpr int kBuiltForAnother = 4;  // driver or GPU, which says nothing about this one's health

}  // namespace torchrepro::gpu_check
