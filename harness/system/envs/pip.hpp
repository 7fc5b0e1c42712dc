// Lists and installs torch from pip indexes. uv does the installing if it is available.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"
#include "version/version.hpp"

namespace torchrepro {

// Returns the versions in the output of `pip index versions`, which may be JSON or text.
std::vector<Version> parse_pip_versions(const std::string& output);

// Returns the builds of each version in that output, such as "cu126" and "cpu".
std::map<Version, Strings> parse_pip_builds(const std::string& output);

// Returns the CUDA version of the wheel in a `pip install --report`, or nothing for a CPU build.
std::optional<Version> cuda_in_pip_report(const std::string& report);

// uv reads none of pip's settings. These variables tell it what `pip config list` printed.
Variables uv_variables_for(const std::string& pip_config);

// Returns the URL of an index in a folder. It is escaped, because pip splits addresses at spaces.
std::string file_url(const fs::path& folder);

fs::path path_of_file_url(const std::string& url);

// Returns the note that warns the user of a build from source, as it starts.
std::string note_on_source_build(const std::string& name, const std::string& version);

// Returns an address without any user name, password or token.
std::string without_credentials(const std::string& address);

class Pip {
 public:
  // Environments are venvs of `python`, which must have pip.
  Pip(fs::path python, std::optional<fs::path> uv);

  [[nodiscard]] const fs::path& python() const { return python_; }
  [[nodiscard]] const std::optional<fs::path>& uv() const { return uv_; }
  [[nodiscard]] const Variables& uv_variables() const { return uv_variables_; }

  // Returns a version such as "3.12".
  const std::string& python_minor();

  // `index` is the address of a PEP 503 index, or "" for the configured one.
  [[nodiscard]] std::vector<Version> torch_versions(const std::string& index = "") const;
  [[nodiscard]] std::map<Version, Strings> torch_builds(const std::string& index) const;

  // Returns the CUDA version of the configured index's wheel. No dependency is downloaded.
  [[nodiscard]] std::optional<Version> cuda_of(const Version& torch) const;

  // The first requirement is "torch==2.11.0" or the path of a wheel. A dependency that `index`
  // lacks comes from the configured index.
  void install(const Strings& requirements, const fs::path& venv,
               const std::string& index = "") const;

  // Installs packages, whose programs are then in the folder's bin/.
  void install_tool(const Strings& packages, const fs::path& folder) const;

  // Identifies the configured index, because two indexes may hold different builds of one
  // version. Returns "" for pip's default index.
  [[nodiscard]] std::string index_tag() const;

 private:
  [[nodiscard]] std::string list_torch(const std::string& index) const;

  enum class OtherIndexes { kExcluded, kAllowed };
  void install_into(const fs::path& venv, const Strings& requirements, const std::string& index,
                    OtherIndexes others) const;

  fs::path python_;
  std::optional<fs::path> uv_;
  Variables uv_variables_;
  std::string python_minor_;
};

}  // namespace torchrepro
