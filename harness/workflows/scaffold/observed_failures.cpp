#include "scaffold/observed_failures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "judge/failure_signature.hpp"
#include "judge/normalize_message.hpp"
#include "judge/pattern_match.hpp"
#include "scaffold/case_files.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

// Drops any hint or second sentence, because releases often reword those.
std::string first_sentence(const std::string& normalized) {
  static const Pattern sentence(R"(^(.{40,}?)[.;:] )");
  static const Pattern words(R"(^(.{40,120})\s)");
  if (const std::optional<Strings> found = sentence.groups_in(normalized);
      found && found->front().size() <= 120)
    return found->front();
  return normalized.size() > 120 ? words.groups_in(normalized).value_or(Strings{normalized}).front()
                                 : normalized;
}

// Returns a regular expression that matches `text` even if its paths and numbers change.
std::string pattern_matching(const std::string& text) {
  static const Pattern open_ends(R"(^(\.\*)+|([^\\])(\.\*)+$|\\b$)");
  static const Pattern special(R"(([\\.^$|?*+()\[\]{}]))");
  static const Pattern word(R"(\pL\pL)");
  if (text.empty()) return "^$";
  for (const std::string& part : {text, first_line(text)}) {
    std::string pattern =
        trim(open_ends.replace_in(pattern_for(first_sentence(normalize_message(part))), "\\2"));
    if (word.found_in(pattern) && Pattern(pattern).found_in(text)) return pattern;
  }
  const std::string line = valid_utf8(first_line(text).substr(0, 120));
  return line.empty() ? R"(^\s*$)" : special.replace_in(replace_all(line, "\uFFFD", ""), R"(\\\1)");
}

// The TOML keys of one entry. `raised_in` is separate, because it is dropped if versions that
// otherwise fail alike raise in different functions.
struct EntryKeys {
  std::string required;
  std::string raised_in;
};

EntryKeys keys_of_exception(const Failure& failure) {
  const Chain causes = causes_of(failure);
  // Skips an exception that a message only quotes, because a pattern matches only the real chain.
  const auto cause =
      std::find_if(causes.rbegin(), causes.rend(), [&failure](const Exception& link) {
        return std::ranges::any_of(failure.chain, [&link](const Exception& own) {
          return own.type == link.type && own.message == link.message;
        });
      });
  const bool is_native = cause->module == "c10" || cause->module == "std";
  EntryKeys keys{.required =
                     fmt::format("type = {}, message = {}",
                                 toml_text((is_native ? cause->module + "::" : "") + cause->type),
                                 toml_text(pattern_matching(cause->message)))};
  static const Pattern named(R"(^\w+$)");
  if (!cause->frames.empty() && named.found_in(cause->frames.back().function))
    keys.raised_in = cause->frames.back().function;
  return keys;
}

// Returns nothing if no entry of `fails` can describe this failure.
std::optional<EntryKeys> keys_of(Outcome outcome, const Failure& failure) {
  static const Pattern diagnostic(
      R"((?:error: |: (?:in function .*)?)(undefined reference.*)|error: (.*))");
  switch (outcome) {
    case Outcome::kWrongResult:
      return EntryKeys{.required = "check = " + toml_text(failure.check)};
    case Outcome::kCrashed:
      return EntryKeys{.required = "signal = " + toml_text(failure.signal)};
    case Outcome::kTimedOut:
      if (failure.stack.empty()) return std::nullopt;
      return EntryKeys{.required =
                           "waits_in = " + toml_text(bare_name(failure.stack.back().function)) +
                           (std::ranges::any_of(failure.waiting, &Waiting::was_working)
                                ? ", spins = true"
                                : "")};
    case Outcome::kBuildFailed:
      if (const std::optional<Strings> found = diagnostic.groups_in(failure.message))
        return EntryKeys{.required =
                             "diagnostic = " + toml_text(pattern_matching(join(*found, "")))};
      return std::nullopt;
    default:
      if (failure.chain.empty()) return std::nullopt;
      return keys_of_exception(failure);
  }
}

struct VersionResult {
  Version version;
  std::optional<EntryKeys> failure;
};

// A boundary lies between two versions that were tried, and is put at the later one's release.
std::string bound_between(const Version& before, const Version& after, bool is_lower) {
  // "<2.16" would leave out the nightlies of 2.16.
  if (!is_lower && before.is_prerelease()) return "<=" + before.text();
  const std::string sign = is_lower ? ">=" : "<";
  if (after.is_prerelease() || before.truncated(2) == after.truncated(2))
    return sign + after.text();
  return sign + after.truncated(2).text() + (is_lower ? ".dev0" : "");
}

// Returns an entry, without ranks or devices, for each series of adjacent versions that fail alike.
Strings entries_of(const std::vector<VersionResult>& points) {
  Strings entries;
  for (size_t first = 0, end = 1; first < points.size(); first = end++) {
    std::optional<EntryKeys> keys = points[first].failure;
    if (!keys) continue;
    for (; end < points.size(); ++end) {
      const EntryKeys next = points[end].failure.value_or(EntryKeys{});
      if (next.required != keys->required) break;
      if (next.raised_in != keys->raised_in) keys->raised_in.clear();
    }
    Strings bounds;
    if (first > 0)
      bounds.push_back(bound_between(points[first - 1].version, points[first].version, true));
    if (end < points.size())
      bounds.push_back(bound_between(points[end - 1].version, points[end].version, false));
    entries.push_back(
        (bounds.empty() ? "" : fmt::format("torch = \"{}\", ", join(bounds, ", "))) +
        keys->required +
        (keys->raised_in.empty() ? "" : ", raised_in = " + toml_text(keys->raised_in)));
  }
  return entries;
}

// A syntax error or a missing module fails on every version, and torch is not to blame for it.
bool is_broken_program(const Failure& failure) {
  static const Pattern of_torch(R"(^No module named 'torch[.'])");
  if (failure.chain.empty()) return false;
  const Exception cause = causes_of(failure).back();
  const bool in_torch =
      !cause.frames.empty() && cause.frames.back().file.find("/torch/") != std::string::npos;
  if (in_torch || of_torch.found_in(cause.message)) return false;
  return contains(Strings{"ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError"},
                  cause.type);
}

using DeviceAndRanks = std::pair<std::string, int>;

// Groups the results by device and rank count, oldest version first. A result that cannot be used
// gets a line in `notes`.
std::map<DeviceAndRanks, std::vector<VersionResult>> series_in(const std::vector<Result>& results,
                                                               Strings& notes) {
  std::map<DeviceAndRanks, std::vector<VersionResult>> series;
  for (const Result& result : results) {
    if (result.judgement.verdict == Verdict::kSkipped) continue;
    const std::optional<Version> version = Version::parse(result.key.torch);
    if (!version || !result.judgement.outcome || result.judgement.verdict == Verdict::kFlaky) {
      notes.push_back(result.key.title() + " is left out: " + name_of(result.judgement.verdict));
      continue;
    }
    if (result.judgement.failure && is_broken_program(*result.judgement.failure)) {
      notes.push_back(
          fmt::format("{} is left out: fix the program, or add the module that it imports: {}",
                      result.key.title(), result.judgement.failure->summary()));
      continue;
    }
    const VersionResult point{
        .version = *version,
        .failure = result.judgement.failure
                       ? keys_of(*result.judgement.outcome, *result.judgement.failure)
                       : std::nullopt};
    if (result.judgement.failure && !point.failure) {
      notes.push_back(fmt::format("{} is left out: no entry of `fails` can describe \"{}\"",
                                  result.key.title(), result.judgement.failure->summary()));
      continue;
    }
    std::vector<VersionResult>& points = series[{result.key.device, result.key.ranks}];
    const auto place =
        std::ranges::lower_bound(points, *version, std::less(), &VersionResult::version);
    if (place == points.end() || place->version != *version) {
      points.insert(place, point);
    } else if (place->failure.value_or(EntryKeys{}).required !=
               point.failure.value_or(EntryKeys{}).required) {
      notes.push_back(result.key.title() +
                      " is left out: another build of that version had a different result");
    }
  }
  return series;
}

// Returns the `ranks` and `devices` keys that select exactly `some` out of `all`.
Strings conditions_for(const std::set<DeviceAndRanks>& some, const std::set<DeviceAndRanks>& all) {
  if (some == all) return {""};
  const bool is_one_device = all.begin()->first == all.rbegin()->first;
  std::map<std::string, std::vector<int>> counts;
  for (const auto& [device, ranks] : some) counts[device].push_back(ranks);
  Strings conditions;
  for (const auto& [device, ranks] : counts) {
    conditions.push_back(
        fmt::format("ranks = [{}], {}", fmt::join(ranks, ", "),
                    is_one_device ? "" : fmt::format("devices = [\"{}\"], ", device)));
  }
  return conditions;
}

}  // namespace

Observed observed_in(const std::vector<Result>& results) {
  Observed observed;
  std::set<DeviceAndRanks> all;
  std::set<Version> tried;
  Strings entries;
  std::map<std::string, std::set<DeviceAndRanks>> places;
  for (const auto& [place, points] : series_in(results, observed.notes)) {
    all.insert(place);
    for (const VersionResult& point : points) tried.insert(point.version);
    for (const std::string& entry : entries_of(points)) {
      add_once(entries, entry);
      places[entry].insert(place);
    }
  }
  if (tried.empty()) return observed;
  Strings versions;
  for (const Version& version : tried) versions.push_back(version.text());
  observed.lines = {fmt::format("# To review. Seen on {}; of other versions nothing is known.",
                                join(versions, ", ")),
                    entries.empty() ? "fails = []" : "fails = ["};
  for (const std::string& entry : entries) {
    for (const std::string& condition : conditions_for(places[entry], all))
      observed.lines.push_back(fmt::format("  {{ {}{} }},", condition, entry));
  }
  if (!entries.empty()) observed.lines.emplace_back("]");
  return observed;
}

}  // namespace torchrepro
