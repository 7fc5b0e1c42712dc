// Holds the differences between two torch versions. Files are compared when they are first needed.
#pragma once

#include <deque>
#include <map>

#include "explain/source_tree.hpp"
#include "proof/source_change.hpp"
#include "proof/trace.hpp"

namespace torchrepro {

// A file of the good version, and the file of the bad version to compare it with.
using FilePair = std::pair<std::string, std::string>;

// The source of both versions. Every path is relative to a torch folder.
class TorchPair {
 public:
  virtual ~TorchPair() = default;

  // These return null if the version has no such file.
  virtual const std::string* good_text(const std::string& file) = 0;
  virtual const std::string* bad_text(const std::string& file) = 0;

  virtual SourceTree& good_tree() = 0;
  virtual SourceTree& bad_tree() = 0;

  // Returns what FileComparison reads, for each pair.
  virtual std::vector<Json> compare(const std::vector<FilePair>& pairs) = 0;
};

class ChangeIndex {
 public:
  // The arguments must outlive the index.
  ChangeIndex(TorchPair& sources, const Trace& good, const Trace& bad)
      : sources_(&sources), good_(&good), bad_(&bad) {}

  // Compares these files, and each pair between which a function that ran has moved.
  void load(const Strings& files);

  // Returns null if the versions have the same text.
  const FileComparison* comparison_of(const std::string& file);

  // These return the changes that can be reverted in the bad version.
  [[nodiscard]] const Changes& all() const { return all_; }
  [[nodiscard]] Changes in_file(const std::string& file) const;

  // Returns the change that gives the bad version this whole file, or null if that changes nothing.
  const SourceChange* whole_file(const std::string& file);

  // Returns the good version's file for a name such as "torch.optim", or "".
  std::string good_file_of(const std::string& module);
  bool bad_has_module(const std::string& module);

  // Returns the loaded definitions of this name that only the good version has.
  [[nodiscard]] Changes only_in_good(const std::string& name) const;

  // Keeps a change that was made from others for as long as the index lives.
  const SourceChange* keep(SourceChange change) { return &made_.emplace_back(std::move(change)); }

  // Returns the depth at which the function was called on either version, or 0.
  [[nodiscard]] int depth_of(const SourceChange& change, bool importing = false) const;

  // Returns the changed files that define what the target's own code names, those with most first.
  [[nodiscard]] Strings files_named_by_target() const;

  [[nodiscard]] Strings unparsed_files() const;
  [[nodiscard]] TorchPair& sources() const { return *sources_; }
  [[nodiscard]] const Trace& good_trace() const { return *good_; }
  [[nodiscard]] const Trace& bad_trace() const { return *bad_; }

 private:
  void compare(const std::vector<FilePair>& pairs);
  void offer(const FileComparison& comparison);
  [[nodiscard]] std::vector<FilePair> moves() const;

  TorchPair* sources_;
  const Trace* good_;
  const Trace* bad_;
  std::map<FilePair, FileComparison> comparisons_;
  Changes all_;
  std::multimap<std::string, const SourceChange*> only_in_good_;
  std::map<std::string, const SourceChange*> whole_files_;
  std::deque<SourceChange> made_;
};

}  // namespace torchrepro
