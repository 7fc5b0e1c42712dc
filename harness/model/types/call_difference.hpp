// What `diff` concluded. Every output of that command reads these records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/result.hpp"

namespace torchrepro {

constexpr int kExitNothingCompared = 4;

struct SourceLine {
  std::string file;
  int line = 0;

  [[nodiscard]] std::string text() const { return file + ":" + std::to_string(line); }
  auto operator<=>(const SourceLine&) const = default;
};

// One torch function, as it is called from one line.
struct CallSite {
  std::string call;
  SourceLine place;               // This is the innermost line outside torch.
  std::optional<SourceLine> own;  // This is the innermost line outside every installed package.

  [[nodiscard]] const SourceLine& users_line() const { return own ? *own : place; }
  [[nodiscard]] std::pair<std::string, SourceLine> key() const { return {call, place}; }
};

// What a script needs to show a difference again.
struct CallEvidence {
  std::string sample;  // This is "" if no single call shows the difference.
  std::string source;
  std::string part;  // This is a name such as "output 0" or "gradient x1".
  std::string form;  // If the part's dtype or shape changed, this is what it was.
  bool is_folded = false;
  bool is_in_float64 = false;
  bool is_region = false;
};

struct CallDifference {
  CallSite site;
  std::string part;  // This is "output" or "gradient".
  std::string kind;  // This is "value", "random" or "error".
  std::optional<double> size;
  double allowed = 0;
  std::string detail;
  CallEvidence evidence;
  fs::path script;
  int ranks = 0;  // The script needs this many ranks, unless this is 0.
  std::string last_good;
  std::string first_bad;
  std::string bisect_note;
};

struct SiteRemark {
  CallSite site;
  std::string text;
};

struct DiffSide {
  std::string name;  // This is a text such as "2.14.1" or "cuda".
  Result run;        // When devices are compared, both sides have the same run.
};

struct DiffFindings {
  DiffSide first;
  DiffSide second;
  int64_t calls_seen = 0;
  size_t sites_replayed = 0;
  std::vector<SiteRemark> not_replayed;
  std::vector<SiteRemark> changed_sequence;  // Only one side reaches each of these sites.
  std::vector<CallDifference> differences;
  Strings notes;
  std::string problem;  // This says why the answer is missing or incomplete.
  bool is_error = false;

  [[nodiscard]] int exit_status() const {
    if (is_error) return kExitError;
    if (!differences.empty()) return kExitRed;
    return problem.empty() ? 0 : kExitNothingCompared;
  }
};

}  // namespace torchrepro
