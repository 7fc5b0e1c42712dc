#include "host/machine_lock.hpp"

#include "host/locations.hpp"
#include "host/machine.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

std::optional<FileLock> lock_machine(FileLock::Mode mode, Status& status, const char* waiting) {
  try {
    return FileLock::acquire(cache_folder() / "locks" / ("machine-" + boot_id()), mode,
                             [&] { status.note(waiting); });
  } catch (const Error&) {
    throw_if_interrupted();
    return std::nullopt;
  }
}

}  // namespace

std::optional<FileLock> lock_machine_shared(Status& status) {
  return lock_machine(FileLock::Mode::kShared, status,
                      "waiting for a benchmark on this machine to end");
}

std::optional<FileLock> lock_machine_exclusively(Status& status) {
  return lock_machine(FileLock::Mode::kExclusive, status,
                      "waiting for the other runs of torchrepro on this machine to end");
}

}  // namespace torchrepro
