// One difference between the Python source of two torch versions, with the edit that reverts it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>

#include "explain/diff.hpp"
#include "types/proof.hpp"
#include "util/json.hpp"

namespace torchrepro {

// An import from torch. The name is "" if the module itself is imported.
struct TorchImport {
  std::string module;
  std::string name;
};

struct FileComparison;

struct SourceChange {
  // A class that both versions have stands for its header, since each member is a change of its
  // own. A field is an annotated attribute of a class.
  enum class Kind : std::uint8_t {
    kFunction,
    kClass,
    kConstant,
    kField,
    kImport,
    kStatement,
    kModule
  };
  enum class Where : std::uint8_t { kBoth, kGood, kBad };

  const FileComparison* comparison = nullptr;
  Kind kind = Kind::kFunction;
  Where where = Where::kBoth;  // These versions have the definition.
  std::string scope;           // This is the class that holds it, or "".
  std::string name;
  Strings binds;
  Span lines;  // The text replaces these lines of the bad version's file. They count from 0.
  Span good_lines;
  std::string text;
  bool is_decorated = false;
  bool decorators_differ = false;
  bool parameters_differ = false;  // The bad version's calls may not fit the text.
  Strings words;                   // Only one version's text has these.

  // The text reads these names, which the bad version's module lacks. It reads the early ones as
  // soon as it is defined.
  Strings globals;
  Strings early_globals;
  Strings attributes;
  std::vector<TorchImport> imports;

  [[nodiscard]] const std::string& file() const;
  [[nodiscard]] std::string dotted_name() const {
    return scope.empty() ? name : scope + "." + name;
  }
  [[nodiscard]] RevertedDefinition definition() const;

  // Whether the edit can take effect in a module that has been imported already.
  [[nodiscard]] bool works_in_place() const;
};

// Changes that are reverted together. The likeliest cause comes first.
using Changes = std::vector<const SourceChange*>;

inline Changes first_of(Changes changes, size_t count) {
  changes.resize(std::min(changes.size(), count));
  return changes;
}

// The changes point to their comparison, so it is never copied or moved.
struct FileComparison {
  // Reads what fixtures/python/torchrepro/_trials/compare_source.py answers for the two files.
  FileComparison(std::string good_path, std::string bad_path, const Json& json);
  FileComparison(const FileComparison&) = delete;
  FileComparison& operator=(const FileComparison&) = delete;
  ~FileComparison() = default;

  // Returns the statement of the good version's module that binds a name which the bad one lacks.
  [[nodiscard]] const SourceChange* binder_of(const std::string& name) const;

  std::string good_file;  // This differs from `file` for definitions that moved.
  std::string file;       // Both are relative to the torch folder.
  std::string problem;    // This says why a file could not be parsed.
  std::vector<SourceChange> changes;
  std::set<std::string> bound;       // The bad version's module has these names.
  Strings defined;                   // Of those, these are its own functions and classes.
  std::vector<TorchImport> imports;  // The good version's module has these.
};

}  // namespace torchrepro
