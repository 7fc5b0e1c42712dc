#include "match/lookup.hpp"

#include <algorithm>
#include <functional>

#include "judge/pattern_match.hpp"

namespace torchrepro {
namespace {

struct FailureCounts {
  size_t line = 0;
  std::string seen;
  std::string unconfirmed;
};

// torch turns a c10::Error into a RuntimeError, so a case in either language speaks for both.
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
  whole.message += logged.sequel;
  return is_raised(wanted, logged.exception) || is_raised(wanted, std::move(whole));
}

FailureCounts evidence_in(const LoggedException& logged) {
  const Exception& exception = logged.exception;
  return {.line = logged.line,
          .seen = (exception.module == "c10" ? "c10::" : "") + exception.type + ": " +
                  exception.message};
}

std::optional<FailureCounts> find_exception(const Raises& wanted,
                                            const std::vector<LoggedException>& seen) {
  Raises anywhere = wanted;
  anywhere.raised_in.clear();
  std::optional<FailureCounts> untraced;
  bool came_from_elsewhere = false;
  for (const LoggedException& logged : seen) {
    if (!shows(logged, anywhere)) continue;
    if (shows(logged, wanted)) return evidence_in(logged);
    came_from_elsewhere = came_from_elsewhere || logged.is_traced;
    if (!untraced) untraced = evidence_in(logged);
  }
  // Summaries repeat an error without its traceback.
  if (!untraced || came_from_elsewhere) return std::nullopt;
  untraced->unconfirmed = wanted.raised_in;
  return untraced;
}

// A bare signal, a hang or a failed check leaves no text that could tell one cause from another.
const Pattern* text_of(const FailurePattern& signature) {
  if (const auto* build = std::get_if<FailsToBuild>(&signature)) return &build->diagnostic;
  const auto* crash = std::get_if<Crashes>(&signature);
  return crash != nullptr && crash->prints ? &*crash->prints : nullptr;
}

std::set<std::string> types_in(const std::vector<Case>& cases) {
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

using Search = std::function<std::optional<FailureCounts>(const ExpectedFailure&)>;

KnownFailure known_in(const Case& target, const Search& search) {
  KnownFailure confirmed{.target = &target};
  KnownFailure possible{.target = &target};
  for (const Variant& variant : target.variants) {
    for (const ExpectedFailure& entry : variant.fails) {
      const std::optional<FailureCounts> evidence = search(entry);
      if (!evidence) continue;
      KnownFailure& known = evidence->unconfirmed.empty() ? confirmed : possible;
      if (known.entries.empty()) {
        known.line = evidence->line;
        known.seen = evidence->seen;
        known.unconfirmed = evidence->unconfirmed;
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
  const std::vector<LoggedException> logged_exceptions = log.exceptions(types_in(cases));
  return known_in(cases, [&](const ExpectedFailure& entry) -> std::optional<FailureCounts> {
    if (const auto* raises = std::get_if<Raises>(&entry.pattern))
      return find_exception(*raises, logged_exceptions);
    const Pattern* text = text_of(entry.pattern);
    const std::optional<LogLine> line = text == nullptr ? std::nullopt : log.first_line_with(*text);
    if (!line) return std::nullopt;
    return FailureCounts{.line = line->number, .seen = trim(line->text)};
  });
}

std::vector<KnownFailure> look_up(const std::vector<Case>& cases, const Result& failed) {
  if (!failed.judgement.failure || !failed.judgement.outcome) return {};
  const Fault fault{.outcome = *failed.judgement.outcome, .failure = *failed.judgement.failure};
  const Version version = Version::parse(failed.key.torch).value_or(Version{});
  const auto is_same = [&fault](const FailurePattern& signature) {
    const auto* raises = std::get_if<Raises>(&signature);
    if (raises == nullptr) return text_of(signature) != nullptr && matches(signature, fault);
    return std::ranges::any_of(
        fault.failure.chain, [raises](const Exception& link) { return is_raised(*raises, link); });
  };
  return known_in(cases, [&](const ExpectedFailure& entry) -> std::optional<FailureCounts> {
    const bool applies = !entry.when.torch || entry.when.torch->contains(version);
    if (!applies || !is_same(entry.pattern)) return std::nullopt;
    return FailureCounts{.seen = fault.failure.summary()};
  });
}

}  // namespace torchrepro
