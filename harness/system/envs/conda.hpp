// conda-forge, through micromamba, mamba or conda.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro {

struct CondaBuild {
  Version version;
  std::string python;  // "3.12"
};

// The CPU builds in the output of `search --json`, as any of the three tools writes it.
std::vector<CondaBuild> parse_conda_search(const std::string& json);

// The Python to install beside `version`: the same one for every release that allows it, so that
// a boundary between two releases is torch's and not Python's. "" leaves it to the solver.
std::string python_for(const Version& version, const std::vector<CondaBuild>& builds);

// The Pythons that both versions have a build for, the usual ones first.
Strings pythons_for_both(const Version& a, const Version& b, const std::vector<CondaBuild>& builds);

class Conda {
 public:
  // The first of the tools that is on PATH.
  static std::optional<Conda> find();

  [[nodiscard]] const fs::path& tool() const { return tool_; }

  const std::vector<CondaBuild>& cpu_builds();

  // `python` is "3.11", or "" for the usual one.
  void install_torch(const Version& version, std::string python, const fs::path& prefix);
  void create(const fs::path& prefix, const Strings& packages) const;

 private:
  explicit Conda(fs::path tool) : tool_(std::move(tool)) {}

  fs::path tool_;
  std::optional<std::vector<CondaBuild>> builds_;
};

}  // namespace torchrepro
