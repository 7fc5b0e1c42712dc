// Makes the content of a new case's files, which the caller then writes.
#pragma once

#include <map>
#include <optional>

#include "types/case.hpp"

namespace torchrepro {

struct NewCaseSettings {
  fs::path folder;
  bool cpp = false;
  std::optional<Case> script;  // If given, this file replaces the example program.
  std::vector<int> ranks;
  std::optional<double> timeout;
  Dependencies dependencies;
};

struct CaseFiles {
  std::map<fs::path, std::string> files;  // The paths are relative to the case's folder.
  Strings notes;                          // These are printed for the case's author.
};

// Throws UsageError for a wrong setting or script, and Error if a script needs a missing Python.
CaseFiles case_files_for(const NewCaseSettings& settings);

// Quotes `text` for TOML, as a literal string where possible, so that backslashes need no escape.
std::string toml_text(const std::string& text);

}  // namespace torchrepro
