// Supplies environments: resolves requests, installs what is missing, and probes each.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "envs/cache.hpp"
#include "envs/conda.hpp"
#include "envs/dependencies.hpp"
#include "envs/pip.hpp"
#include "envs/resolve.hpp"

namespace torchrepro {

// The cache entry of the Python that the venvs of pip environments are made from.
constexpr const char* kBasePythonId = "python-3.12";

// Whether `request` names the environment that has this id, such as conda-2.8.0.
bool names_id(const Request& request, const std::string& id);

constexpr const char* kPyTorchNightlies = "https://download.pytorch.org/whl/nightly/cpu";

struct ProviderSettings {
  Variables passed_on;  // the user's `--env`, which may decide which torch an interpreter finds
  std::string nightly_index = kPyTorchNightlies;
};

// An environment, or why there is none.
struct Supplied {
  std::string label;
  std::optional<Environment> environment;
  std::string error;
  std::string skip_reason;
  bool does_not_import = false;  // the error is that of a broken build of the user's
};

// What it has supplied cannot be removed from the cache while it lives.
class Provider : public Offers {
 public:
  Provider(Cache cache, Status& status, ProviderSettings settings = {});

  // One for another thread, that knows what this one has learnt.
  [[nodiscard]] Provider sibling() const;

  // Without repeats, in the order asked for.
  std::vector<Choice> choose(const std::vector<Request>& requests);

  Supplied supply(const Choice& choice);

  // `base` with what a target brings along, or why that cannot be had.
  Supplied supply_with(const Supplied& base, const Dependencies& dependencies);

  [[nodiscard]] bool needs_install(const Choice& choice);

  // The Pythons that conda-forge has both versions for; none if it cannot be asked.
  Strings conda_pythons_for(const Version& a, const Version& b);

  const Listing& on_offer(Source source) override;
  std::vector<Version> installed(Source source) override;

 private:
  Listing list(Source source);
  Pip& pip();
  [[nodiscard]] std::string index_of(Source source) const;
  std::string id_of(const Choice& choice);
  Environment install_and_probe(const Choice& choice, const std::string& id);

  Cache cache_;
  Status* status_;
  ProviderSettings settings_;
  std::optional<Conda> conda_ = Conda::find();
  std::optional<Pip> pip_;
  std::map<Source, Listing> listings_;
  std::vector<FileLock> in_use_;
};

}  // namespace torchrepro
