// Supplies environments: resolves requests, installs what is missing, and probes each.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "envs/cache.hpp"
#include "envs/conda.hpp"
#include "envs/pip.hpp"
#include "envs/resolve.hpp"

namespace torchrepro {

// The cache entry of the Python that the venvs of pip environments are made from.
constexpr const char* kBasePythonId = "python-3.12";

// Whether `request` names the environment that has this id, such as conda-2.8.0.
bool names_id(const Request& request, const std::string& id);

// An environment, or why there is none.
struct Supplied {
  std::string label;
  std::optional<Environment> environment;
  std::string error;
  std::string skip_reason;
};

// What it has supplied cannot be removed from the cache while it lives.
class Provider : public Offers {
 public:
  // `passed_on` holds the user's `--env`, which may decide which torch an interpreter finds.
  Provider(Cache cache, Status& status, Variables passed_on = {});

  // Without repeats, in the order asked for.
  std::vector<Choice> choose(const std::vector<Request>& requests);

  Supplied supply(const Choice& choice);

  const Listing& on_offer(Source source) override;
  std::vector<Version> installed(Source source) override;

 private:
  Listing list(Source source);
  Pip& pip();
  std::string id_of(const Choice& choice);
  Environment install_and_probe(const Choice& choice, const std::string& id);

  Cache cache_;
  Status* status_;
  Variables passed_on_;
  std::optional<Conda> conda_ = Conda::find();
  std::optional<Pip> pip_;
  std::map<Source, Listing> listings_;
  std::vector<FileLock> in_use_;
};

}  // namespace torchrepro
