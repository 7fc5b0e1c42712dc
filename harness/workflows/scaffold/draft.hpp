// The files of a new case. Nothing is written here.
#pragma once

#include <map>
#include <optional>

#include "types/case.hpp"

namespace torchrepro {

struct NewCaseSettings {
  fs::path folder;
  bool cpp = false;
  std::optional<Case> script;  // a plain file to start from, in place of the example
  std::vector<int> ranks;
  std::optional<double> timeout;
  Dependencies dependencies;
};

struct CaseFiles {
  std::map<fs::path, std::string> files;  // relative to the folder
  Strings notes;                          // for the author
};

// Throws UsageError.
CaseFiles case_files_for(const NewCaseSettings& settings);

// A string in TOML; a literal one where it can be, so that backslashes stand as they are.
std::string toml_text(const std::string& text);

}  // namespace torchrepro
