#include "proof/change_index.hpp"

#include <algorithm>

#include "util/contains.hpp"
#include "util/path.hpp"

namespace torchrepro {
namespace {

using Kind = SourceChange::Kind;
using Where = SourceChange::Where;

// "torch.a.b" is a/b/__init__.py or a/b.py.
Strings files_for_module(const std::string& module) {
  if (module == "torch") return {"__init__.py"};
  if (!module.starts_with("torch.")) return {};
  const std::string path = replace_all(module.substr(module.find('.') + 1), ".", "/");
  return {path + "/__init__.py", path + ".py"};
}

bool overlaps(Span a, Span b) { return a.begin < b.end && b.begin < a.end; }

}  // namespace

void ChangeIndex::load(const Strings& files) {
  std::vector<FilePair> pairs;
  for (const std::string& file : files) {
    if (file.empty() || file == "version.py" || comparisons_.contains({file, file})) continue;
    const std::string* good = sources_->good_text(file);
    const std::string* bad = sources_->bad_text(file);
    if (good != nullptr && bad != nullptr ? *good != *bad : good != bad)
      add_once(pairs, FilePair(file, file));
  }
  if (pairs.empty()) return;
  compare(pairs);
  compare(moves());
}

void ChangeIndex::compare(const std::vector<FilePair>& pairs) {
  if (pairs.empty()) return;
  const std::vector<Json> answers = sources_->compare(pairs);
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto& [good, bad] = pairs[i];
    offer(comparisons_.try_emplace(pairs[i], good, bad, answers.at(i)).first->second);
  }
}

void ChangeIndex::offer(const FileComparison& comparison) {
  if (sources_->bad_text(comparison.file) == nullptr) return;
  const std::vector<SourceChange>& own =
      comparisons_.at({comparison.file, comparison.file}).changes;
  for (const SourceChange& change : comparison.changes) {
    // Of two different files, only what is new in the bad one and matches the good one has moved.
    const auto is_new_here = [&change](const SourceChange& other) {
      return other.where == Where::kBad && overlaps(other.lines, change.lines);
    };
    if (comparison.good_file != comparison.file &&
        (change.where != Where::kBoth || !std::ranges::any_of(own, is_new_here)))
      continue;
    all_.push_back(&change);
    if (change.where != Where::kGood) continue;
    for (const std::string& name : change.binds) only_in_good_.emplace(name, &change);
  }
}

std::vector<FilePair> ChangeIndex::moves() const {
  std::multimap<std::string, std::string> left;
  Changes arrived;
  for (const auto& [files, comparison] : comparisons_) {
    for (const SourceChange& change : comparison.changes) {
      if (files.first != files.second || !change.scope.empty()) continue;
      const Span lines = change.good_lines;
      if (change.where == Where::kBad) {
        if (depth_of(change) > 0) arrived.push_back(&change);
        // A definition that is now imported replaces no line.
      } else if (change.lines.size() == 0 &&
                 good_->depth_within(files.first, lines.begin, lines.end) > 0) {
        left.emplace(change.name, files.first);
      }
    }
  }
  std::vector<FilePair> pairs;
  for (const SourceChange* change : arrived) {
    for (auto [from, end] = left.equal_range(change->name); from != end; ++from) {
      const FilePair pair(from->second, change->file());
      if (!comparisons_.contains(pair)) add_once(pairs, pair);
    }
  }
  return pairs;
}

const FileComparison* ChangeIndex::comparison_of(const std::string& file) {
  load({file});
  const auto found = comparisons_.find({file, file});
  return found == comparisons_.end() ? nullptr : &found->second;
}

Changes ChangeIndex::in_file(const std::string& file) const {
  Changes changes;
  std::ranges::copy_if(all_, std::back_inserter(changes),
                       [&file](const SourceChange* each) { return each->file() == file; });
  return changes;
}

const SourceChange* ChangeIndex::whole_file(const std::string& file) {
  if (whole_files_.contains(file)) return whole_files_.at(file);
  const FileComparison* comparison = comparison_of(file);
  const std::string* good = sources_->good_text(file);
  const std::string* bad = sources_->bad_text(file);
  // torch's own __init__.py is written for its compiled code, and holds the version.
  if (comparison == nullptr || good == nullptr || file == "__init__.py") return nullptr;
  const auto lines_in = [](const std::string* text) {
    return Span{.end = text == nullptr ? 0 : lines_of(*text).size()};
  };
  return whole_files_[file] = keep({.comparison = comparison,
                                    .kind = Kind::kModule,
                                    .where = bad == nullptr ? Where::kGood : Where::kBoth,
                                    .name = "<module>",
                                    .lines = lines_in(bad),
                                    .good_lines = lines_in(good),
                                    .text = *good,
                                    .imports = comparison->imports});
}

std::string ChangeIndex::good_file_of(const std::string& module) {
  for (const std::string& file : files_for_module(module)) {
    if (sources_->good_text(file) != nullptr) return file;
  }
  return "";
}

bool ChangeIndex::bad_has_module(const std::string& module) {
  return std::ranges::any_of(files_for_module(module), [this](const std::string& file) {
    return sources_->bad_text(file) != nullptr;
  });
}

Changes ChangeIndex::only_in_good(const std::string& name) const {
  Changes changes;
  for (auto [each, end] = only_in_good_.equal_range(name); each != end; ++each)
    changes.push_back(each->second);
  return changes;
}

int ChangeIndex::depth_of(const SourceChange& change, bool importing) const {
  const int on_bad =
      bad_->depth_within(change.file(), change.lines.begin, change.lines.end, importing);
  return on_bad > 0 ? on_bad
                    : good_->depth_within(change.comparison->good_file, change.good_lines.begin,
                                          change.good_lines.end, importing);
}

Strings ChangeIndex::files_named_by_target() const {
  std::multimap<std::ptrdiff_t, std::string, std::greater<>> by_count;
  for (const auto& [files, comparison] : comparisons_) {
    const std::ptrdiff_t count = std::ranges::count_if(
        comparison.defined,
        [this](const std::string& name) { return bad_->is_named_by_target(name); });
    const bool is_its_module = bad_->is_named_by_target(fs::path(comparison.file).stem());
    if (count > 0) by_count.emplace(count + (is_its_module ? 1 : 0), comparison.file);
  }
  Strings files;
  for (const auto& [count, file] : by_count) add_once(files, file);
  return files;
}

Strings ChangeIndex::unparsed_files() const {
  Strings files;
  for (const auto& [pair, comparison] : comparisons_) {
    if (!comparison.problem.empty()) add_once(files, comparison.file);
  }
  return files;
}

}  // namespace torchrepro
