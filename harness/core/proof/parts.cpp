#include "proof/parts.hpp"

#include <algorithm>
#include <climits>

#include "judge/failure_signature.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// The statements of one version of a function.
class FunctionBody {
 public:
  FunctionBody(const PythonSource& source, Span lines) : source_(&source) {
    for (const Statement& each : source.statements) {
      if (each.start.line >= lines.begin && each.start.line < lines.end)
        statements_.push_back(&each);
    }
  }

  [[nodiscard]] Strings keys() const {
    Strings keys;
    for (const Statement* each : statements_)
      keys.push_back(std::to_string(each->start.column - column()) + " " + each->key);
    return keys;
  }

  [[nodiscard]] size_t column() const { return statements_.front()->start.column; }
  [[nodiscard]] bool is_empty() const { return statements_.empty(); }

  [[nodiscard]] bool is_signature(size_t index) const {
    return statements_[index]->start.column == column();
  }

  // Returns the lines of some statements, with the comments above them.
  [[nodiscard]] Span lines_for(Span span) const {
    if (span.begin == statements_.size()) {
      const size_t end = statements_.back()->end.line + 1;
      return {.begin = end, .end = end};
    }
    size_t begin = statements_[span.begin]->start.line;
    while (span.begin > 0 && begin > statements_[span.begin - 1]->end.line + 1 &&
           trim(source_->lines[begin - 1]).starts_with('#'))
      --begin;
    return {.begin = begin,
            .end = span.size() == 0 ? begin : statements_[span.end - 1]->end.line + 1};
  }

 private:
  const PythonSource* source_;
  std::vector<const Statement*> statements_;
};

}  // namespace

std::vector<Part> parts_of(const SourceChange& change, ChangeIndex& index) {
  if (change.kind != SourceChange::Kind::kFunction || change.where != SourceChange::Where::kBoth)
    return {};
  const PythonSource* good_source =
      index.sources().good_tree().source(change.comparison->good_file);
  const PythonSource* bad_source = index.sources().bad_tree().source(change.file());
  if (good_source == nullptr || bad_source == nullptr) return {};
  const FunctionBody good(*good_source, change.good_lines);
  const FunctionBody bad(*bad_source, change.lines);
  if (good.is_empty() || bad.is_empty()) return {};

  std::vector<Part> parts;
  const auto add = [&](Span from_good, Span from_bad, bool is_signature) {
    if (from_good.size() + from_bad.size() == 0) return;
    parts.push_back({.change = &change,
                     .lines = bad.lines_for(from_bad),
                     .good_lines = good.lines_for(from_good),
                     .is_signature = is_signature});
  };
  for (auto [from_good, from_bad] : changes_between(good.keys(), bad.keys())) {
    // The signature is a part of its own, so that the docstring below it stays.
    Span good_head = {.begin = from_good.begin, .end = from_good.begin};
    Span bad_head = {.begin = from_bad.begin, .end = from_bad.begin};
    while (good_head.end < from_good.end && good.is_signature(good_head.end)) ++good_head.end;
    while (bad_head.end < from_bad.end && bad.is_signature(bad_head.end)) ++bad_head.end;
    add(good_head, bad_head, true);
    add({.begin = good_head.end, .end = from_good.end},
        {.begin = bad_head.end, .end = from_bad.end}, false);
  }
  return parts;
}

void sort_by_distance(std::vector<Part>& parts, const std::optional<Failure>& failure) {
  const std::vector<Frame> frames = frames_of(failure);
  std::ranges::stable_sort(parts, {}, [&frames](const Part& part) {
    int nearest = INT_MAX;
    for (const Frame& frame : frames) {
      if (!frame.file.ends_with("/" + part.change->file())) continue;
      nearest = std::min(nearest, std::max({static_cast<int>(part.lines.begin) + 1 - frame.line,
                                            frame.line - static_cast<int>(part.lines.end), 0}));
    }
    return nearest;
  });
}

const SourceChange* change_of_parts(std::vector<Part> parts, ChangeIndex& index) {
  std::ranges::sort(parts, {}, [](const Part& each) {
    return std::pair(each.lines.begin, each.good_lines.begin);
  });
  SourceChange change = *parts.front().change;
  const Strings& bad = index.sources().bad_tree().source(change.file())->lines;
  const Strings good = split(change.text, '\n');  // This has the bad version's indentation.
  std::string restored;
  std::string text;
  size_t next = change.lines.begin;
  const auto keep_until = [&](size_t end) {
    for (; next < end; ++next) text += bad[next] + "\n";
  };
  for (const Part& part : parts) {
    keep_until(part.lines.begin);
    for (size_t line = part.good_lines.begin; line < part.good_lines.end; ++line) {
      text += good.at(line - change.good_lines.begin) + "\n";
      restored += good.at(line - change.good_lines.begin) + "\n";
    }
    next = std::max(next, part.lines.end);
  }
  keep_until(change.lines.end);
  change.text = text;

  static const Pattern word(R"((\w+))");
  const Strings words = word.all_in(restored);
  const auto is_unused = [&words](const std::string& name) {
    return name != "annotations" && std::ranges::find(words, name) == words.end();
  };
  for (Strings* names : {&change.globals, &change.early_globals, &change.attributes})
    std::erase_if(*names, is_unused);
  std::erase_if(change.imports, [&](const TorchImport& each) {
    return restored.find(each.name.empty() ? each.module : each.name) == std::string::npos;
  });
  const bool restores_signature = restored.find("def " + change.name) != std::string::npos;
  if (!restores_signature) {
    std::erase(change.globals, "annotations");
    std::erase(change.early_globals, "annotations");
  }
  return index.keep(std::move(change));
}

}  // namespace torchrepro
