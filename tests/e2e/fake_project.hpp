// A user's project or suite on fake torch packages, with the real pytest, xdist and uv.
#pragma once

#include <map>

#include "config.hpp"
#include "e2e/fake_torch.hpp"

namespace torchrepro {

class FakeProject : public FakeTorch {
 protected:
  // Returns the folder that ci/test-packages fills.
  static const fs::path& test_packages() {
    static const fs::path folder = trim(output_of(
        {.arguments = {fs::path(config::kRoot) / "ci/test-packages"}}, "get the tests' packages"));
    return folder;
  }

  // Returns "FROM TO EFFECT" for each test of the last upgrade, by the last part of its id.
  [[nodiscard]] std::map<std::string, std::string> test_effects() const {
    std::map<std::string, std::string> effects;
    for (const nlohmann::json& test : document.at("upgrade").at("tests")) {
      const std::string id = test.at("id");
      effects[id.substr(id.find_last_of(":.") + 1)] =
          join({test.at("from"), test.at("to"), test.at("effect")}, " ");
    }
    return effects;
  }
};

}  // namespace torchrepro
