#include "gpu/lease.hpp"

#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

GpuLease::GpuLease(const GpuSet& gpus, int count, const fs::path& locks) {
  if (count > gpus.count()) throw Error("the cell " + gpus.shortage(count));
  Strings uuids;
  for (const Gpu& gpu : gpus.devices) uuids.push_back(gpu.uuid);
  // Whoever waits holds this, so that narrow cells cannot keep a wide one out for ever.
  const FileLock head_of_the_queue =
      FileLock::acquire(locks / ("gpus-" + fingerprint(uuids)), FileLock::Mode::kExclusive);
  while (true) {
    for (const Gpu& gpu : gpus.devices) {
      std::optional<FileLock> lock =
          FileLock::try_acquire(locks / gpu.uuid, FileLock::Mode::kExclusive);
      if (!lock) continue;
      locks_.push_back(std::move(*lock));
      devices_.push_back(gpu);
      if (std::cmp_equal(devices_.size(), count)) return;
    }
    // All or none: runs whose GPUs only overlap could otherwise wait for each other.
    locks_.clear();
    devices_.clear();
    pause_briefly();
  }
}

}  // namespace torchrepro
