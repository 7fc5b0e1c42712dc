// What is known of the change in torch that causes a difference between two versions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"

namespace torchrepro {

// A definition that the patch gives its text from the good version.
struct RevertedDefinition {
  std::string file;    // The path is relative to the torch folder.
  std::string name;    // This is a name such as "LRScheduler._update_lr", or "<module>".
  std::string action;  // This is "replaced", "added" or "removed".

  bool operator==(const RevertedDefinition&) const = default;
};

struct Commit {
  std::string id;
  std::string subject;
  int pull_request = 0;  // This is 0 if the subject names none.

  bool operator==(const Commit&) const = default;
};

// With this patch, the bad version behaves as the good one.
struct Proof {
  std::vector<RevertedDefinition> definitions;
  std::vector<RevertedDefinition> supporting;  // The definitions refer to these.
  std::string patch;
  fs::path patch_file;
  bool is_minimal = true;  // The time may run out while the set is made smaller.
  std::vector<Commit> commits;
};

enum class Certainty : std::uint8_t { kProved, kLikely, kUnknown };

inline std::string name_of(Certainty certainty) {
  if (certainty == Certainty::kProved) return "proved";
  return certainty == Certainty::kLikely ? "likely" : "unknown";
}

struct ProofOutcome {
  Certainty certainty = Certainty::kUnknown;
  std::optional<Proof> proof;
  std::string note;          // This says why there is no proof, or what a proof lacks.
  std::string suspect;       // Without a proof, this names the likeliest place.
  bool is_compiled = false;  // No Python that differs between the versions ran.
  Strings operators;         // The change may be in these compiled functions.
  int trials = 0;
  double seconds = 0;
};

}  // namespace torchrepro
