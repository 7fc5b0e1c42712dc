#include "judge/symptom.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/traceback.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

// What stands in a gist for a path, and for numbers.
constexpr const char* kPath = "\x01";
constexpr const char* kNumbers = "\x02";

// The first line with words in it, and the next if that one only leads up to it.
std::string opening_of(const std::string& message) {
  static const Pattern has_content(R"([^\s=*-])");
  static const Pattern prefix(R"(^\s*(\[(?i:rank|default) ?\d+\]:?\s*)+)");
  std::string opening;
  for (const std::string& line : split(printable(message.substr(0, 4000)), '\n')) {
    const std::string bare = trim(prefix.erase_from(line));
    if (!has_content.found_in(bare)) continue;
    const bool is_second = !opening.empty();
    opening += (is_second ? " " : "") + bare;
    if (is_second || !bare.ends_with(':')) break;
  }
  return opening;
}

bool says_little(const std::string& gist) {
  static const Pattern filler(
      R"(\b(assert|True|False|None|is|not|in|tensor)\b|^(Tensor-likes|Scalars) are not \w+!)");
  static const Pattern word(R"(\pL\pL)");
  return !word.found_in(filler.erase_from(gist));
}

// Lines move in a library from one version to the next, and not in the user's own files.
std::string place_of(const Exception& exception) {
  static const Pattern checker("/(torch/testing|numpy/testing|unittest|_pytest)/");
  static const Pattern library(R"(/torch/|-packages/|/lib/python\d)");
  for (const Frame& frame : std::vector(exception.frames.rbegin(), exception.frames.rend())) {
    if (checker.found_in(frame.file)) continue;
    if (frame.line == 0 || library.found_in(frame.file)) return frame.function;
    return fmt::format("{}:{}", fs::path(frame.file).filename().string(), frame.line);
  }
  return "";
}

std::string line_of(const Exception& exception) {
  return Failure{.type = exception.type, .message = opening_of(exception.message), .rank = 0}
      .summary();
}

}  // namespace

std::string gist_of(const std::string& message) {
  static const Pattern path(
      R"((^|[\s'"(\[=:<])(\.{1,2}|~|[\w.+-]+/[\w.+-]+)?(/[^\s/'"():,\]>]+)+/?)");
  static const Pattern file(R"([\w.+-]+/[\w+-]+\.\pL\w*)");
  static const Pattern number(
      R"(0x[0-9a-fA-F]+|\b[0-9a-f]{8}[0-9a-f-]*\b|\b(tmp|torchrepro-)\w{6,8}\b|)"
      R"(\d+\.\d+\.\d+[\w.+]*|[-+]?\b(nan|inf)\b|[-+]?\d+\.?\d*([eE][-+]?\d+)?)");
  static const Pattern run(R"(\x02(\s*,\s*\x02)+,?)");
  static const Pattern space(R"(\s+)");
  std::string gist = file.replace_in(path.replace_in(opening_of(message), "\\1\x01"), kPath);
  gist = run.replace_in(number.replace_in(gist, kNumbers), kNumbers);
  return space.replace_in(gist, " ");
}

const Exception& core_of(const Chain& chain) {
  static const Pattern control_flow(
      "^(KeyError|IndexError|LookupError|AttributeError|StopIteration|ImportError|"
      "ModuleNotFoundError|Empty|Observed\\w+|\\w*RestartAnalysis)$");
  const Exception* core = &chain.front();
  for (const Exception& link : chain) {
    const std::string opening = opening_of(link.message);
    const bool is_quoted = !opening.empty() && core->message.find(opening) != std::string::npos &&
                           (core->message.find(link.type) != std::string::npos ||
                            opening.find(' ') != std::string::npos);
    if (!control_flow.found_in(link.type) || is_quoted) core = &link;
  }
  return *core;
}

bool Symptom::Mark::resembles(const Mark& other) const {
  if (type != other.type || place != other.place) return false;
  if (gist == other.gist) return true;
  // Releases add hints to a message, and put words in front of it.
  const auto [shorter, longer] = std::minmax(
      gist, other.gist, [](const auto& a, const auto& b) { return a.size() < b.size(); });
  constexpr int kFewestSpaces = 3;
  const size_t at = longer.find(shorter);
  if (type.empty() || at == std::string::npos ||
      std::count(shorter.begin(), shorter.end(), ' ') < kFewestSpaces) {
    return false;
  }
  static const Pattern splits_a_word(R"(^\w\w)");
  return !splits_a_word.found_in(longer.substr(at + shorter.size() - 1));
}

Symptom::Mark Symptom::mark_of(const Exception& exception) {
  const std::string gist = gist_of(exception.message);
  return {
      .type = exception.type, .gist = gist, .place = says_little(gist) ? place_of(exception) : ""};
}

Symptom::Symptom(const Result& result) {
  const Failure& failure = result.failure.value();
  text_ = failure.summary();
  if (!failure.chain.empty()) {
    const Chain chain = with_quoted(failure.chain);
    core_ = mark_of(core_of(chain));
    text_ = line_of(core_of(chain)) + (core_.place.empty() ? "" : " (in " + core_.place + ")");
    for (const Exception& link : chain) links_.push_back(mark_of(link));
    for (const Chain& other : failure.others) {
      for (const Exception& link : with_quoted(other)) others_.push_back(mark_of(link));
    }
    return;
  }
  if (result.outcome == Outcome::kWrongResult) {
    core_ = {.type = failure.type, .gist = failure.check, .place = "a check"};
  } else if (result.outcome == Outcome::kCrashed) {
    core_ = {.gist = failure.signal};
  } else if (result.outcome == Outcome::kTimedOut) {
    core_ = {.gist = "still running"};
  } else if (result.outcome == Outcome::kBuildFailed) {
    static const Pattern where(R"(^.*?(error: |undefined ))");
    core_ = {.gist = gist_of(where.replace_in(text_, "\\1"))};
  } else {
    // The status is the one number that does matter.
    core_ = {.gist = gist_of(failure.message),
             .place = failure.message.substr(0, failure.message.find(':'))};
  }
  links_ = {core_};
}

bool Symptom::is_seen_in(const Symptom& other) const {
  const auto holds = [](const std::vector<Mark>& marks, const Mark& wanted) {
    return std::any_of(marks.begin(), marks.end(),
                       [&wanted](const Mark& mark) { return mark.resembles(wanted); });
  };
  return holds(other.links_, core_) || holds(links_, other.core_) || holds(other.others_, core_);
}

std::string Symptom::as_pattern() const {
  static const Pattern special(R"(([\\.^$|?*+()\[\]{}]))");
  if (core_.place.starts_with("the process")) return special.replace_in(core_.place, R"(\\\1)");
  std::string pattern = special.replace_in(core_.gist, R"(\\\1)");
  pattern = replace_all(replace_all(pattern, kPath, ".+"), kNumbers, ".+");
  pattern = replace_all(pattern, ": ", ":\\s+");
  return core_.type.empty() || pattern.empty() ? core_.type + pattern
                                               : core_.type + ": .*" + pattern;
}

bool is_found_in(const Pattern& pattern, const Failure& failure, const std::string& log) {
  Chain all = failure.chain;
  for (const Chain& other : failure.others) append(all, other);
  all.push_back({.type = failure.type, .message = failure.message});
  const auto is_in = [&pattern](const Exception& link) {
    return pattern.found_in(link.message) || pattern.found_in(link.type + ": " + link.message);
  };
  return std::any_of(all.begin(), all.end(), is_in) ||
         (!failure.signal.empty() && pattern.found_in(failure.signal)) ||
         (failure.chain.empty() && !log.empty() && pattern.found_in(log));
}

}  // namespace torchrepro
