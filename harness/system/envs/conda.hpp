// Lists and installs torch from conda-forge, with micromamba, mamba or conda.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro {

struct CondaBuild {
  Version version;
  std::string python;               // "3.12"
  std::vector<VersionRange> torch;  // A companion's build is for the versions in all of these.
};

// Returns the CPU builds in the output of `search --json`, as any of the three tools writes it.
std::vector<CondaBuild> parse_conda_search(const std::string& json,
                                           const std::string& package = "pytorch");

// Returns the release of a companion that goes with a torch. conda-forge also builds later releases
// for an earlier torch, so this is the oldest.
std::optional<Version> companion_for(const Version& torch, const std::string& python,
                                     const std::vector<CondaBuild>& builds);

// Returns the Python to install with `version`, or "" to let the solver choose. Releases get the
// same Python where possible, so that a difference between two of them is not caused by Python.
std::string python_for(const Version& version, const std::vector<CondaBuild>& builds);

// Returns the Pythons that both versions have a build for, the preferred ones first.
Strings pythons_for_both(const Version& a, const Version& b, const std::vector<CondaBuild>& builds);

class Conda {
 public:
  // Returns the first of the three tools that is on PATH.
  static std::optional<Conda> find();

  [[nodiscard]] const fs::path& tool() const { return tool_; }

  const std::vector<CondaBuild>& cpu_builds() { return builds_of("pytorch"); }

  // In these two, `python` is "3.11", or "" to let python_for() choose.
  bool offers(const Version& version, std::string python, const Strings& companions);
  void install_torch(const Version& version, std::string python, const Strings& companions,
                     const fs::path& prefix);

  void create(const fs::path& prefix, const Strings& packages) const;

 private:
  explicit Conda(fs::path tool) : tool_(std::move(tool)) {}

  const std::vector<CondaBuild>& builds_of(const std::string& package);

  fs::path tool_;
  std::map<std::string, std::vector<CondaBuild>> builds_;
};

}  // namespace torchrepro
