// These are the nonzero exit statuses of gpu-check.
#pragma once

namespace torchrepro::gpu_check {

constexpr int kFailed = 1;
// gpu-check was built for another driver or GPU. This says nothing about the GPU's health.
constexpr int kIncompatibleBuild = 4;

}  // namespace torchrepro::gpu_check
