// The GPUs that a run may use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro {

struct Gpu {
  std::string id;  // This is the GPU's entry in CUDA_VISIBLE_DEVICES.
  std::string uuid;
  std::string name;
  int capability = 0;  // This is 86 for compute capability 8.6, or 0 if it is not known.
};

struct GpuSet {
  std::vector<Gpu> devices;
  std::optional<Version> driver;  // This is the CUDA version that the driver supports.
  std::string limit;              // This says why there are no more GPUs, if that is known.
  bool driver_failed = false;     // A driver is installed, but it failed.
  bool required = false;          // A cell that cannot use the GPUs is an `error`, not skipped.

  [[nodiscard]] int count() const { return static_cast<int>(devices.size()); }

  // Returns a reason such as "needs 2 GPUs, found 1", or "" if there are enough.
  [[nodiscard]] std::string shortage(int needed) const;

  // Lists the names of the models, each once.
  [[nodiscard]] std::string models() const;
};

Strings ids_of(const std::vector<Gpu>& devices);

}  // namespace torchrepro
