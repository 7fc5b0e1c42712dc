#include "proof/clues.hpp"

#include <algorithm>
#include <cmath>

#include "judge/failure_signature.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr size_t kLongestMessage = 600;

template <typename Score>
Changes by_falling(const Changes& changes, Score score_of, double least) {
  std::multimap<double, const SourceChange*, std::greater<>> scored;
  for (const SourceChange* change : changes) {
    if (const double score = score_of(*change); score >= least) scored.emplace(score, change);
  }
  Changes sorted;
  for (const auto& [score, change] : scored) sorted.push_back(change);
  return sorted;
}

// Splits names into words, so that `register_hook` meets `HooksDict`.
std::set<std::string> stems_of(const Strings& names) {
  static const Pattern word(R"(([A-Z]?[a-z]{3,}))");
  std::set<std::string> stems;
  for (std::string stem : word.all_in(join(names, " "))) {
    stem.front() = static_cast<char>(std::tolower(stem.front()));
    if (stem.ends_with('s')) stem.pop_back();
    stems.insert(stem);
  }
  return stems;
}

}  // namespace

Clues::Clues(const std::optional<Failure>& failure, const std::string& own_line, ChangeIndex& index)
    : index_(&index) {
  if (!failure) return;
  const Chain causes = failure->chain.empty() ? Chain() : causes_of(*failure);
  traceback_ = causes.empty() ? failure->stack : causes.back().frames;
  add_frames(traceback_, 1);
  if (causes.size() > 1) add_frames(causes.front().frames, 0.2);
  const std::string message =
      (causes.empty() ? failure->message : causes.back().message).substr(0, kLongestMessage);
  words_ = words_of(message);
  for (const auto& [word, weight] : words_of(own_line)) words_.emplace(word, weight);
  static const Pattern called(R"(([A-Za-z_][\w.]*)\(\))");
  static const Pattern missing(R"((?:attribute|name|class|method) '(\w+)')");
  for (const Pattern* pattern : {&called, &missing}) {
    for (const std::string& name : pattern->all_in(message)) names_.insert(name);
  }
  Strings files;
  for (const WeightedFrame& each : frames_) files.push_back(each.frame.file);
  index.load(files);
  add_modules_named_in(message);

  // A word that many changes have says little about any of them.
  std::map<std::string, double> counts;
  for (const SourceChange* change : index.all()) {
    for (const std::string& word : change->words) counts[word] += words_.contains(word) ? 1 : 0;
  }
  for (auto& [word, weight] : words_) weight /= std::sqrt(std::max(1.0, counts[word] / 2));
}

void Clues::add_frames(const std::vector<Frame>& frames, double weight) {
  constexpr double kPerFrame = 0.7;
  for (const Frame& frame : std::vector(frames.rbegin(), frames.rend())) {
    const std::string file = index_->sources().bad_tree().relative(frame.file);
    // torch.testing only compares results, so it is seldom to blame for a wrong one.
    if (file.empty() || file.starts_with("testing/")) continue;
    frames_.push_back({.frame = {.file = file, .line = frame.line, .function = frame.function},
                       .weight = weight});
    weight *= kPerFrame;
  }
}

void Clues::add_modules_named_in(const std::string& message) {
  static const Pattern module_name(R"('(torch(?:\.\w+)*)')");
  for (const std::string& module : module_name.all_in(message)) {
    Strings modules = {module};
    for (const std::string& name : names_) modules.push_back(join({module, name}, "."));
    for (const std::string& each : modules) {
      const std::string file = index_->good_file_of(each);
      index_->load({file});
      if (file.empty() || index_->bad_has_module(each)) continue;
      if (const SourceChange* whole = index_->whole_file(file)) missing_modules_.push_back(whole);
    }
  }
}

void Clues::suspect_callers_of_new_code() {
  Changes new_code;
  std::ranges::copy_if(
      index_->all(), std::back_inserter(new_code), [this](const SourceChange* each) {
        return each->where == SourceChange::Where::kBad && index_->depth_of(*each) > 0;
      });
  const auto evidence = [this](const SourceChange& each) { return share_of_message(each); };
  new_code = by_falling(new_code, evidence, 1);
  constexpr size_t kMostFunctions = 3;
  constexpr int kMostCallers = 3;
  const std::map<Trace::Function, Trace::Function>& callers = index_->bad_trace().callers;
  for (size_t i = 0; i < std::min(new_code.size(), kMostFunctions); ++i) {
    auto call =
        callers.lower_bound({new_code[i]->file(), static_cast<int>(new_code[i]->lines.begin) + 1});
    for (int step = 0; step < kMostCallers && call != callers.end(); ++step) {
      frames_.push_back({.frame = {.file = call->second.first, .line = call->second.second},
                         .weight = std::pow(0.9, step + i)});
      call = callers.find(call->second);
    }
  }
}

double Clues::share_of_message(const SourceChange& change) const {
  constexpr double kMost = 5;
  double share = 0;
  for (const auto& [word, weight] : words_) {
    if (std::ranges::binary_search(change.words, word)) share += weight;
  }
  return std::min(share, kMost);
}

bool Clues::is_named(const SourceChange& change) const {
  return contains(missing_modules_, &change) || names_.contains(change.dotted_name()) ||
         (change.where != SourceChange::Where::kBad && names_.contains(change.name) &&
          (change.kind != SourceChange::Kind::kImport || change.scope.empty()));
}

double Clues::evidence_for(const SourceChange& change, bool is_applied) const {
  double on_traceback = 0;
  for (const auto& [frame, weight] : frames_) {
    if (frame.file != change.file()) continue;
    const auto line = static_cast<size_t>(frame.line);
    const bool is_inside = line > change.lines.begin && line <= change.lines.end;
    const bool has_the_name = frame.function == change.name;
    // A method of the same name may be the one that the failing method overrides or calls.
    const double by_name = has_the_name ? 0.2 : 0;
    const double fit = is_inside || (has_the_name && is_applied) ? 1 : by_name;
    on_traceback = std::max(on_traceback, weight * fit);
  }
  // Removing what only the bad version has seldom helps, since its callers remain.
  const double scale = change.where == SourceChange::Where::kBad && !is_applied ? 0.4 : 1;
  const double if_named = change.kind == SourceChange::Kind::kImport ? 4 : 5;
  return scale *
         ((4 * on_traceback) + share_of_message(change) + (is_named(change) ? if_named : 0));
}

bool Clues::is_used(const SourceChange& change) const {
  const bool is_setting = change.file().ends_with("config.py");
  for (const Trace* trace : {&index_->bad_trace(), &index_->good_trace()}) {
    for (const auto& entry : trace->names_used) {
      const std::string& file = entry.first;
      const std::set<std::string>& names = entry.second;
      const auto is_read = [&](const std::string& name) {
        const bool may_be_foreign = change.kind != SourceChange::Kind::kImport &&
                                    (is_setting || name.find('_') != std::string::npos);
        return !name.starts_with("__") &&
               (file.empty() || file == change.file() || may_be_foreign) && names.contains(name);
      };
      if (std::ranges::any_of(change.binds, is_read)) return true;
    }
  }
  return false;
}

bool Clues::takes_part(const SourceChange& change) const {
  using Kind = SourceChange::Kind;
  using Where = SourceChange::Where;
  if (is_named(change)) return true;
  if (change.kind != Kind::kFunction) {
    const bool overrides = !change.scope.empty() && change.kind == Kind::kConstant;
    if (change.kind != Kind::kImport && evidence_for(change) >= 2) return true;
    // A new member of an enum or a dataclass changes the others.
    if (!change.scope.empty() && index_->bad_trace().is_named_by_target(change.scope)) return true;
    return (change.where == Where::kBoth || overrides) && is_used(change);
  }
  if (index_->depth_of(change) == 0)
    return change.where == Where::kBoth && evidence_for(change) >= 2;
  if (change.where == Where::kBoth) return true;
  // A function that only one version has matters by itself if it overrides or registers something.
  if (change.scope.empty()) return change.is_decorated;
  const Trace& other = change.where == Where::kBad ? index_->good_trace() : index_->bad_trace();
  return change.name.starts_with("__") || std::ranges::any_of(other.calls, [&](const auto& entry) {
           return other.has_called(entry.first, change.name);
         });
}

double Clues::nearness_of(const SourceChange& change) const {
  double near_the_failure = 0;
  for (const auto& [frame, weight] : frames_) {
    const bool is_beside =
        fs::path(frame.file).parent_path() == fs::path(change.file()).parent_path();
    const double by_folder = is_beside ? 0.4 : 0;
    near_the_failure =
        std::max(near_the_failure, weight * (frame.file == change.file() ? 1 : by_folder));
  }
  return near_the_failure;
}

// A traceback ends where a fault shows, which may be far from where it is made. So this takes turns
// between the failure's hints and the changes that are closest to what the target itself does.
Changes Clues::ranked(const Changes& changes) const {
  const auto& used = index_->bad_trace().names_used;
  std::set<std::string> own_words;
  for (const std::string& name : used.contains("") ? used.at("") : own_words)
    own_words.merge(stems_of({name}));
  for (const auto& [word, weight] : words_) own_words.merge(stems_of({word}));
  std::map<const SourceChange*, Strings> shared;
  std::map<std::string, double> counts;
  for (const SourceChange* change : changes) {
    Strings words = change->words;
    append(words, {change->dotted_name(), fs::path(change->file()).stem()});
    std::ranges::set_intersection(stems_of(words), own_words, std::back_inserter(shared[change]));
    for (const std::string& word : shared[change]) ++counts[word];
  }
  const auto closeness_of = [&](const SourceChange& change) {
    double likeness = 0;
    for (const std::string& word : shared[&change]) likeness += 1 / counts[word];
    const int depth = index_->depth_of(change);
    return std::sqrt(likeness) + (depth > 0 ? (0.2 + std::pow(0.7, depth)) : 0);
  };
  const Changes hinted = by_falling(
      changes,
      [&](const SourceChange& each) {
        return evidence_for(each) + nearness_of(each) + (closeness_of(each) / 2);
      },
      0);
  const Changes close = by_falling(changes, closeness_of, 0);
  Changes merged;
  std::set<const SourceChange*> seen;
  for (size_t i = 0; i < changes.size(); ++i) {
    for (const SourceChange* change : {hinted[i], close[i]}) {
      if (seen.insert(change).second) merged.push_back(change);
    }
  }
  return merged;
}

Changes Clues::candidates() const {
  Changes changes = missing_modules_;
  std::ranges::copy_if(index_->all(), std::back_inserter(changes),
                       [this](const SourceChange* each) { return takes_part(*each); });
  return ranked(changes);
}

Changes Clues::import_time_candidates() const {
  using Kind = SourceChange::Kind;
  Changes changes;
  for (const SourceChange* change : index_->all()) {
    const bool is_shared = change->where == SourceChange::Where::kBoth;
    const bool acts_on_import =
        change->kind == Kind::kFunction
            ? change->decorators_differ || (is_shared && index_->depth_of(*change, true) > 0)
            : is_shared || change->kind == Kind::kStatement;
    // A module in which nothing runs may still set what the target reads, but thousands do not.
    const bool is_relevant =
        index_->bad_trace().names_used.contains(change->file()) || evidence_for(*change) >= 1;
    if (acts_on_import && is_relevant && !takes_part(*change)) changes.push_back(change);
  }
  return ranked(changes);
}

Changes Clues::implicated(const Changes& applied) const {
  Changes changes = missing_modules_;
  append(changes, index_->all());
  const auto is_applied = [&applied](const SourceChange* change) {
    return std::ranges::any_of(applied, [change](const SourceChange* each) {
      return each == change ||
             (each->kind == SourceChange::Kind::kModule && each->file() == change->file());
    });
  };
  changes = by_falling(
      changes,
      [this](const SourceChange& each) {
        const double evidence = evidence_for(each);
        return evidence >= 1 ? evidence + nearness_of(each) + (takes_part(each) ? 1 : 0) : 0;
      },
      1);
  std::erase_if(changes, is_applied);
  return changes;
}

const SourceChange* Clues::blamed(const Changes& applied) const {
  const Changes hinted =
      by_falling(applied, [this](const SourceChange& each) { return evidence_for(each, true); }, 1);
  return hinted.empty() ? nullptr : hinted.front();
}

bool Clues::is_passed_by(const std::optional<Failure>& later, const Changes& applied) const {
  if (!later || later->chain.empty()) return false;
  const std::vector<Frame> frames = causes_of(*later).back().frames;
  // The traceback of a wrapped exception starts only where it was caught.
  const auto is_same_function = [](const Frame& a, const Frame& b) {
    return a.file == b.file && a.function == b.function;
  };
  const auto our_start = std::ranges::find_first_of(traceback_, frames, is_same_function);
  const auto their_start = std::ranges::find_first_of(frames, traceback_, is_same_function);
  const auto [ours, theirs] = std::mismatch(
      our_start, traceback_.end(), their_start, frames.end(),
      [](const Frame& a, const Frame& b) { return a.file == b.file && a.line == b.line; });
  if (ours == traceback_.end() || theirs == frames.end()) return false;
  const Frame& before = *ours;
  const Frame& after = *theirs;
  // The lines of an edited function cannot be compared.
  const auto is_edited = [&before](const SourceChange* change) {
    return before.file.ends_with("/" + change->file()) &&
           std::cmp_greater(before.line, change->lines.begin) &&
           std::cmp_less_equal(before.line, change->lines.end);
  };
  return is_same_function(before, after) && before.line < after.line &&
         std::ranges::none_of(applied, is_edited);
}

}  // namespace torchrepro
