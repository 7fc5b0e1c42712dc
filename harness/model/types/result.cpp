#include "types/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "util/error.hpp"

namespace torchrepro {
namespace {

// The names are in the order of the enumerators.
constexpr std::array kOutcomeNames = {"passed",  "failed",    "wrong-result",
                                      "crashed", "timed-out", "build-failed"};
constexpr std::array kVerdictNames = {"passed",         "reproduced",        "skipped", "regressed",
                                      "not-reproduced", "different-failure", "flaky",   "error"};

template <typename Enumeration, typename Names>
Enumeration named(const std::string& name, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw Error("unknown outcome or verdict \"" + name + "\"");
  return static_cast<Enumeration>(found - names.begin());
}

}  // namespace

std::string name_of(Outcome outcome) { return kOutcomeNames.at(static_cast<size_t>(outcome)); }
std::string name_of(Verdict verdict) { return kVerdictNames.at(static_cast<size_t>(verdict)); }

Outcome outcome_named(const std::string& name) { return named<Outcome>(name, kOutcomeNames); }
Verdict verdict_named(const std::string& name) { return named<Verdict>(name, kVerdictNames); }

bool is_green(Verdict verdict) {
  return verdict == Verdict::kPassed || verdict == Verdict::kReproduced ||
         verdict == Verdict::kSkipped;
}

std::string Failure::summary() const {
  constexpr size_t kLongest = 300;
  std::string line = first_line(message);
  // Dynamo's wrappers end their first line with "raised:", so the next line is added.
  if (line.ends_with(':')) line += " " + first_line(trim(message).substr(line.size()));
  // A compiler's output starts with "In file included from", so look for the error's own line.
  if (!rank) {
    for (const std::string& each : split(message, '\n')) {
      if (each.find("error") == std::string::npos && each.find("undefined") == std::string::npos)
        continue;
      line = each;
      break;
    }
  }
  return type + (type.empty() || line.empty() ? "" : ": ") + shortened(line, kLongest);
}

int exit_status(const std::vector<Result>& results) {
  bool red = false;
  bool all_skipped = true;
  for (const Result& result : results) {
    if (result.judgement.verdict == Verdict::kError) return kExitError;
    red = red || !is_green(result.judgement.verdict);
    all_skipped = all_skipped && result.judgement.verdict == Verdict::kSkipped;
  }
  if (red) return kExitRed;
  return all_skipped ? kExitAllSkipped : 0;
}

}  // namespace torchrepro
