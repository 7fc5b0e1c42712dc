// Prepares environments: resolves requests, installs what is missing, and probes each torch.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "envs/cache.hpp"
#include "envs/conda.hpp"
#include "envs/environment_provider.hpp"
#include "envs/pip.hpp"
#include "resolve/resolve.hpp"
#include "types/dependencies.hpp"
#include "types/gpus.hpp"

namespace torchrepro {

// The cache entry of the Python that the venvs of pip environments are made from.
constexpr const char* kBasePythonId = "python-3.12";

// Whether `request` names the environment that has this id, such as conda-2.8.0.
bool names_id(const TorchRequest& request, const std::string& id);

constexpr const char* kPyTorchNightlies = "https://download.pytorch.org/whl/nightly/cpu";

// This index lists every build of every release. TORCHREPRO_CUDA_INDEX names a mirror.
constexpr const char* kPyTorchReleases = "https://download.pytorch.org/whl";

struct EnvironmentSettings {
  Variables passed_on;  // The user's --env may decide which torch an interpreter finds.
  std::string nightly_index = kPyTorchNightlies;
  std::shared_ptr<const GpuSet> gpus;  // A CUDA build must run on these GPUs.
  bool only_for_gpus = false;          // Every version is installed as a CUDA build.
};

// While a manager exists, no process can remove the environments that it prepared from the cache.
class EnvironmentManager : public EnvironmentProvider, public VersionIndex {
 public:
  EnvironmentManager(Cache cache, Status& status, EnvironmentSettings settings = {});

  // Resolves the requests in the order given, and drops duplicates.
  std::vector<ResolvedTorch> choose(const std::vector<TorchRequest>& requests);

  [[nodiscard]] bool needs_install(const ResolvedTorch& choice) override;
  PreparedEnvironment prepare(ResolvedTorch choice) override;
  PreparedEnvironment prepare_with(const PreparedEnvironment& base,
                                   const Dependencies& dependencies) override;
  [[nodiscard]] std::unique_ptr<EnvironmentProvider> for_another_thread() const override;

  // Returns the Pythons that conda-forge has both versions for, or none if it cannot be reached.
  Strings conda_pythons_for(const Version& a, const Version& b);

  const Listing& available(Source source) override;
  std::vector<Version> installed(Source source) override;

 private:
  Listing list(Source source);
  Pip& pip();
  [[nodiscard]] std::string index_of(const ResolvedTorch& choice) const;
  std::string id_of(const ResolvedTorch& choice);
  Environment install_and_probe(const ResolvedTorch& choice, const std::string& id);

  // These are defined in environment_manager_cuda.cpp.
  [[nodiscard]] bool needs_a_cuda_build(const ResolvedTorch& choice) const;
  [[nodiscard]] std::string cuda_index(Source source) const;
  std::vector<Version> cuda_nightlies();
  std::optional<ResolvedTorch> installed_cuda_build(const ResolvedTorch& choice);
  // Sets the result's `gap` if no build runs on the GPUs. Throws Error.
  ResolvedTorch cuda_build(ResolvedTorch choice);

  Cache cache_;
  Status* status_;
  EnvironmentSettings settings_;
  std::optional<Conda> conda_ = Conda::find();
  std::optional<Pip> pip_;
  std::map<Source, Listing> listings_;
  std::vector<FileLock> in_use_;
};

}  // namespace torchrepro
