// Packages and environments that stand in for torch where only the harness's own logic is tested.
// No case's failure comes from them.
#pragma once

#include "e2e/sandbox.hpp"
#include "host/files.hpp"

namespace torchrepro {

class FakeTorch : public Sandbox {
 protected:
  // Gives the test a cache of its own, and pip an index in a folder and no other.
  FakeTorch();

  // A Python that has pip.
  static const fs::path& python();

  // The text of a package that says it is this version of torch.
  static std::string torch_module(const std::string& version, const std::string& git = "abc");

  // A venv called `name` in the home folder, with such a torch. Returns the package's folder.
  fs::path make_venv(const std::string& name, const std::string& version);

  // Adds a wheel to `index`, or else to pip's. `metadata` is more lines of its METADATA.
  fs::path offer_wheel(const std::string& name, const std::string& version,
                       const std::string& module, const std::string& metadata = "",
                       const fs::path& index = {});

  [[nodiscard]] fs::path installed(const std::string& id) const {
    return cache_.path() / "envs" / id;
  }

  // The command's JSON document becomes `document`.
  Outputs with_json(Strings arguments);

  nlohmann::json document;

 private:
  TempFolder cache_;
  TempFolder index_;
};

}  // namespace torchrepro
