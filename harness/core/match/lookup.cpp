#include "match/lookup.hpp"

#include <algorithm>
#include <functional>

#include "judge/pattern_match.hpp"

namespace torchrepro {
namespace {

// Where a documented failure was found. KnownFailure describes the fields.
struct Occurrence {
  size_t line = 0;
  std::string seen;
  std::string unconfirmed;
};

// torch turns a c10::Error into a RuntimeError, so a case that documents one matches both.
bool is_raised(const Raises& wanted, Exception exception) {
  Chain forms = {exception};
  const bool is_native = exception.module == "c10" && exception.type == "Error";
  if (is_native || exception.type == "RuntimeError") {
    exception.module = is_native ? "builtins" : "c10";
    exception.type = is_native ? "RuntimeError" : "Error";
    forms.push_back(std::move(exception));
  }
  return matches(wanted, {.failure = {.chain = std::move(forms)}});
}

bool shows(const LoggedException& logged, const Raises& wanted) {
  Exception whole = logged.exception;
  whole.message += logged.following_lines;
  return is_raised(wanted, logged.exception) || is_raised(wanted, std::move(whole));
}

Occurrence occurrence_of(const LoggedException& logged) {
  const Exception& exception = logged.exception;
  return {.line = logged.line,
          .seen = (exception.module == "c10" ? "c10::" : "") + exception.type + ": " +
                  exception.message};
}

std::optional<Occurrence> find_exception(const Raises& wanted,
                                         const std::vector<LoggedException>& seen) {
  Raises in_any_function = wanted;
  in_any_function.raised_in.clear();
  std::optional<Occurrence> possible;
  bool raised_elsewhere = false;
  for (const LoggedException& logged : seen) {
    if (!shows(logged, in_any_function)) continue;
    if (shows(logged, wanted)) return occurrence_of(logged);
    raised_elsewhere = raised_elsewhere || logged.has_all_frames;
    if (!possible) possible = occurrence_of(logged);
  }
  // A summary repeats an error without its traceback, so one whole traceback that lacks the
  // function rules out those repeats too.
  if (!possible || raised_elsewhere) return std::nullopt;
  possible->unconfirmed = wanted.raised_in;
  return possible;
}

// Returns the text that identifies a failed build or a crash. It is null for a silent crash, a hang
// or a failed check, which leave no text that could tell one cause from another.
const Pattern* identifying_text(const FailurePattern& pattern) {
  if (const auto* build = std::get_if<FailsToBuild>(&pattern)) return &build->diagnostic;
  const auto* crash = std::get_if<Crashes>(&pattern);
  return crash != nullptr && crash->prints ? &*crash->prints : nullptr;
}

std::set<std::string> exception_types_in(const std::vector<Case>& cases) {
  std::set<std::string> types = {"RuntimeError", "Error"};
  for (const Case& target : cases) {
    for (const Variant& variant : target.variants) {
      for (const ExpectedFailure& entry : variant.fails) {
        const auto* raises = std::get_if<Raises>(&entry.pattern);
        if (raises != nullptr)
          types.insert(raises->type.substr(raises->type.find_last_of(".:") + 1));
      }
    }
  }
  types.erase("");
  return types;
}

using Search = std::function<std::optional<Occurrence>(const ExpectedFailure&)>;

KnownFailure known_in(const Case& target, const Search& search) {
  KnownFailure confirmed{.target = &target};
  KnownFailure possible{.target = &target};
  for (const Variant& variant : target.variants) {
    for (const ExpectedFailure& entry : variant.fails) {
      const std::optional<Occurrence> occurrence = search(entry);
      if (!occurrence) continue;
      KnownFailure& known = occurrence->unconfirmed.empty() ? confirmed : possible;
      if (known.entries.empty()) {
        known.line = occurrence->line;
        known.seen = occurrence->seen;
        known.unconfirmed = occurrence->unconfirmed;
      }
      known.entries.push_back({.variant = &variant, .failure = &entry});
    }
  }
  return confirmed.entries.empty() ? possible : confirmed;
}

std::vector<KnownFailure> known_in(const std::vector<Case>& cases, const Search& search) {
  std::vector<KnownFailure> found;
  for (const Case& target : cases) {
    if (KnownFailure known = known_in(target, search); !known.entries.empty())
      found.push_back(std::move(known));
  }
  std::ranges::stable_sort(found, {}, [](const KnownFailure& each) {
    return std::pair(!each.unconfirmed.empty(), each.line);
  });
  return found;
}

}  // namespace

std::vector<KnownFailure> look_up(const std::vector<Case>& cases, const Log& log) {
  const std::vector<LoggedException> logged_exceptions = log.exceptions(exception_types_in(cases));
  return known_in(cases, [&](const ExpectedFailure& entry) -> std::optional<Occurrence> {
    if (const auto* raises = std::get_if<Raises>(&entry.pattern))
      return find_exception(*raises, logged_exceptions);
    const Pattern* text = identifying_text(entry.pattern);
    const std::optional<LogLine> line = text == nullptr ? std::nullopt : log.first_line_with(*text);
    if (!line) return std::nullopt;
    return Occurrence{.line = line->number, .seen = trim(line->text)};
  });
}

std::vector<KnownFailure> look_up(const std::vector<Case>& cases, const Result& failed) {
  if (!failed.judgement.failure || !failed.judgement.outcome) return {};
  const Fault fault{.outcome = *failed.judgement.outcome, .failure = *failed.judgement.failure};
  const Version version = Version::parse(failed.key.torch).value_or(Version{});
  const auto is_same = [&fault](const FailurePattern& pattern) {
    const auto* raises = std::get_if<Raises>(&pattern);
    if (raises == nullptr) return identifying_text(pattern) != nullptr && matches(pattern, fault);
    return std::ranges::any_of(
        fault.failure.chain, [raises](const Exception& link) { return is_raised(*raises, link); });
  };
  return known_in(cases, [&](const ExpectedFailure& entry) -> std::optional<Occurrence> {
    const bool applies = !entry.when.torch || entry.when.torch->contains(version);
    if (!applies || !is_same(entry.pattern)) return std::nullopt;
    return Occurrence{.seen = fault.failure.summary()};
  });
}

}  // namespace torchrepro
