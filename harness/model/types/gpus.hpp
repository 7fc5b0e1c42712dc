// The GPUs that a run may use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro {

struct Gpu {
  std::string id;  // its entry in CUDA_VISIBLE_DEVICES
  std::string uuid;
  std::string name;
  int capability = 0;  // 86 for 8.6; 0 if it is not known
};

struct GpuSet {
  std::vector<Gpu> devices;
  std::optional<Version> driver;  // the CUDA version that it has
  std::string limit;              // why there are no more, if that is known
  bool driver_failed = false;     // there is a driver, and it failed
  bool required = false;          // a cell that cannot use them is an `error`, and not skipped

  [[nodiscard]] int count() const { return static_cast<int>(devices.size()); }

  // "needs 2 GPUs, found 1"; "" if there are enough.
  [[nodiscard]] std::string shortage(int needed) const;

  // The models, each once.
  [[nodiscard]] std::string models() const;
};

Strings ids_of(const std::vector<Gpu>& devices);

}  // namespace torchrepro
