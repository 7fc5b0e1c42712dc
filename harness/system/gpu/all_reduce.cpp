#include "gpu/all_reduce.hpp"

#include "execute/launcher.hpp"
#include "gpu/lease.hpp"
#include "gpu_check/statuses.hpp"
#include "host/find_program.hpp"
#include "host/locations.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

Diagnosis check_all_reduce(const GpuSet& gpus, int count) {
  constexpr double kTimeoutSeconds = 300;
  static const Pattern cannot_load(
      R"(while loading shared libraries|not found \(required by|symbol lookup error)");
  constexpr const char* kSubject = "all-reduce";
  constexpr const char* kHowToBuild =
      "install the CUDA toolkit and NCCL for this driver, with nvcc on PATH, and configure again; "
      "or set TORCHREPRO_GPU_CHECK to a build of harness/helpers/gpu_check";
  constexpr const char* kWhereToLook =
      "look for Xid errors in dmesg and other users in nvidia-smi; NCCL_DEBUG=INFO says more; in a "
      "container, give /dev/shm a few GB";

  const std::string named = variable("TORCHREPRO_GPU_CHECK");
  const fs::path wanted = named.empty() ? beside_the_harness("gpu-check") : fs::path(named);
  const std::optional<fs::path> program = find_program(wanted);
  if (!program)
    return {.subject = kSubject,
            .health = Health::kWarning,
            .finding = "not checked: there is no " + wanted.string(),
            .remedy = kHowToBuild};

  const GpuLease lease(gpus, count, cache_folder() / "locks");
  Command command{.arguments = {*program, std::to_string(count)}};
  set_all(command.variables, cuda_defaults());
  command.variables["CUDA_VISIBLE_DEVICES"] = join(ids_of(lease.devices()), ",");
  try {
    const Captured ran = capture(command, kTimeoutSeconds);
    if (ran.status.ok())
      return {
          .subject = kSubject, .health = Health::kOk, .finding = trim(last_lines(ran.output, 1))};
    if (ran.status.code == gpu_check::kIncompatibleBuild || cannot_load.found_in(ran.errors))
      return {.subject = kSubject,
              .health = Health::kWarning,
              .finding = "not checked: " + trim(ran.errors),
              .remedy = kHowToBuild};
    return {.subject = kSubject,
            .health = Health::kError,
            .finding = "gpu-check " + ran.describe_failure(),
            .remedy = kWhereToLook};
  } catch (const Error& problem) {
    throw_if_interrupted();
    return {.subject = kSubject,
            .health = Health::kError,
            .finding = problem.what(),
            .remedy = kWhereToLook};
  }
}

}  // namespace torchrepro
