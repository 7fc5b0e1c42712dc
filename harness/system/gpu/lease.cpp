#include "gpu/lease.hpp"

#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

GpuLease::GpuLease(const GpuSet& gpus, int count, const fs::path& locks) {
  if (count > gpus.count()) throw Error("the cell " + gpus.shortage(count));
  Strings uuids;
  for (const Gpu& gpu : gpus.devices) uuids.push_back(gpu.uuid);
  // A waiting cell holds this lock, so that cells that need few GPUs cannot starve one that needs
  // many.
  const FileLock queue_lock =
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
    // Release a partial set. Runs with overlapping sets of GPUs could otherwise deadlock.
    locks_.clear();
    devices_.clear();
    pause_briefly();
  }
}

}  // namespace torchrepro
