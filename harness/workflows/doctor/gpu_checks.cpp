#include <fmt/format.h>

#include "doctor/checks.hpp"
#include "execute/launcher.hpp"
#include "gpu/all_reduce.hpp"
#include "gpu/gpus.hpp"
#include "host/find_program.hpp"

namespace torchrepro {
namespace {

Diagnosis check_driver(const GpuSet& gpus, bool is_required) {
  if (gpus.driver)
    return {
        .subject = "driver", .health = Health::kOk, .finding = "for CUDA " + gpus.driver->text()};
  if (gpus.driver_failed) {
    return {.subject = "driver",
            .health = Health::kError,
            .finding = gpus.limit,
            .remedy = "run nvidia-smi to see the error; if the driver was just updated, reboot"};
  }
  return {.subject = "driver",
          .health = is_required ? Health::kError : Health::kAbsent,
          .finding = gpus.limit,
          .remedy =
              "for GPU cells, install NVIDIA's driver, pass the GPUs into any container, and check "
              "CUDA_VISIBLE_DEVICES"};
}

// GPU cells need a C compiler, because Triton compiles its kernel launchers as C.
Diagnosis check_c_compiler() {
  const Variables defaults = cuda_defaults();
  const std::string named = defaults.contains("CC") ? defaults.at("CC") : variable("CC");
  for (const std::string& name : named.empty() ? Strings{"gcc", "clang"} : Strings{named}) {
    if (const std::optional<fs::path> found = find_program(name))
      return {.subject = "C compiler", .health = Health::kOk, .finding = found->string()};
  }
  return {.subject = "C compiler",
          .health = Health::kError,
          .finding = named.empty()
                         ? "Triton needs a C compiler, but neither gcc nor clang is on PATH"
                         : "there is no " + named,
          .remedy = "install gcc, or set CC to a C compiler"};
}

}  // namespace

std::vector<Diagnosis> check_gpus(std::optional<int> required) {
  const GpuSet gpus = find_gpus();
  std::vector<Diagnosis> all = {check_driver(gpus, required.has_value())};
  const int count = required.value_or(gpus.count());
  if (count == 0) return all;
  if (const std::string shortage = gpus.shortage(count); !shortage.empty()) {
    all.push_back({.subject = "GPUs",
                   .health = Health::kError,
                   .finding = "the run " + shortage,
                   .remedy = "list the GPUs with nvidia-smi -L, or ask for fewer GPUs"});
    return all;
  }
  all.push_back({.subject = "GPUs",
                 .health = Health::kOk,
                 .finding = fmt::format("{}: {}", join(ids_of(gpus.devices), ","), gpus.models())});
  all.push_back(check_c_compiler());
  all.push_back(check_all_reduce(gpus, count));
  // A warning means that the all-reduce could not run, which is an error if GPUs are required.
  if (required && all.back().health == Health::kWarning) all.back().health = Health::kError;
  return all;
}

}  // namespace torchrepro
