// A case as its manifest describes it. docs/writing-a-case.md explains each key.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "types/dependencies.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"
#include "version/version.hpp"

namespace torchrepro {

constexpr int kMaxRanks = 256;
constexpr size_t kMaxCells = 100'000;
constexpr double kMaxTimeout = 7 * 24 * 3600;

// For `--group`: every case, and those that name no group.
constexpr const char* kEveryGroup = "all";
constexpr const char* kDefaultGroup = "default";

// The variants with these names are the failure and its fix. A case need have neither.
constexpr const char* kBroken = "broken";
constexpr const char* kFixed = "fixed";

// Which cells something applies to. What is left empty does not narrow it.
struct Condition {
  std::optional<VersionRange> torch;
  std::vector<int> ranks;
  Strings devices;

  [[nodiscard]] bool holds(const Version& version, const std::string& device, int rank_count) const;
};

struct Raises {
  std::string type;
  Pattern message;
  std::string raised_in;
};
struct FailsCheck {
  std::string check;
};
struct Crashes {
  std::string signal;
  std::optional<Pattern> prints;  // among its last lines
};
struct Hangs {
  std::string waits_in;
};
struct FailsToBuild {
  Pattern diagnostic;
};

// A documented way to fail.
using FailurePattern = std::variant<Raises, FailsCheck, Crashes, Hangs, FailsToBuild>;

std::string describe(const FailurePattern& signature);

struct ExpectedFailure {
  Condition when;
  FailurePattern pattern;
};

struct Unsupported {
  Condition when;
  std::string reason;
};

// An entry of `dependencies`.
struct ConditionalDependencies {
  Condition when;
  std::vector<Requirement> packages;
};

struct Variant {
  std::string name;
  std::string about;
  Strings arguments;       // after the name
  std::vector<int> ranks;  // empty: the case's
  Strings devices;         // empty: any
  std::vector<ExpectedFailure> fails;
  std::vector<Unsupported> unsupported;
  std::vector<ConditionalDependencies> needs;  // the case's, and then its own
  Strings compile_flags;                       // likewise
};

enum class Language { kPython, kCpp, kCommand };

// How the harness treats a target. The catalogue decides this once, when it reads the target.
struct TargetTraits {
  bool has_manifest = true;  // Without one, the target has a single variant with no name.
  bool is_isolated = true;   // Its ranks get a scratch folder and none of the caller's settings.
  bool runs_alone = false;   // Its cells share a folder, so they overlap only under --jobs.
  bool can_fork = true;      // Its ranks may be forked from a warm interpreter.
  bool can_reuse = true;     // All its inputs are known, so --reuse may keep its result.
};

// A plain target is a file or a command. It runs as it would by hand, in the caller's folder.
constexpr TargetTraits kPlainTarget = {.has_manifest = false,
                                       .is_isolated = false,
                                       .runs_alone = true,
                                       .can_fork = false,
                                       .can_reuse = false};

// Something to run: a case with a manifest, or a plain target.
struct Case {
  std::string name;
  fs::path folder;
  std::string title;
  Strings links;
  std::string group;  // with one, it is left out unless it is asked for
  fs::path source;
  Language language = Language::kPython;
  std::vector<int> ranks = {1};
  double timeout = 300;
  Variables variables;
  Strings preload;  // Python modules
  TargetTraits traits;
  std::string manifest_fingerprint;
  std::vector<Variant> variants;  // in the manifest's order
  Dependencies dependencies;      // of a script's own block, and of the command line

  // Only a plain target sets these.
  Strings command;             // a file's path as it was typed, or a command's words
  bool under_torchrun = true;  // whether it gets torchrun's variables

  // A name is unique only within a folder.
  [[nodiscard]] bool is_same_as(const Case& other) const {
    return name == other.name && folder == other.folder;
  }

  // Returns null if the target has no variant of that name.
  [[nodiscard]] const Variant* variant_named(const std::string& wanted) const;
};

// Why neither a manifest nor the user may set this variable for a rank; "" if they may.
std::string why_not_settable(const std::string& variable_name);

// ">=2.12" for ">=2.12.dev0"; "every version" if it names none.
std::string versions_of(const Condition& condition);

}  // namespace torchrepro
