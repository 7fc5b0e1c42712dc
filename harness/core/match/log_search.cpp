#include "match/log_search.hpp"

#include "util/contains.hpp"

namespace torchrepro {
namespace {

const Pattern* message_of(const FailurePattern& pattern) {
  const auto* raises = std::get_if<Raises>(&pattern);
  return raises != nullptr ? &raises->message : nullptr;
}

std::vector<const ExpectedFailure*> entries_of(const std::vector<Case>& cases) {
  std::vector<const ExpectedFailure*> entries;
  for (const Case& target : cases) {
    for (const Variant& variant : target.variants) {
      for (const ExpectedFailure& entry : variant.fails) entries.push_back(&entry);
    }
  }
  return entries;
}

ExceptionTypes exception_types_in(const std::vector<Case>& cases) {
  ExceptionTypes types = {"RuntimeError", "Error"};
  for (const ExpectedFailure* entry : entries_of(cases)) {
    if (const auto* raises = std::get_if<Raises>(&entry->pattern))
      types.insert(raises->type.substr(raises->type.find_last_of(".:") + 1));
  }
  return types;
}

bool shows(const LoggedException& logged, const Raises& wanted) {
  Exception whole = logged.exception;
  whole.message += logged.following_lines;
  return is_same_exception(wanted, logged.exception) || is_same_exception(wanted, std::move(whole));
}

// The exceptions of different processes do not arrive in the order of the log.
bool is_earlier(size_t line, const std::optional<Occurrence>& known) {
  return !known || line < known->line;
}

Occurrence occurrence_of(const LoggedException& logged, const std::string& unconfirmed) {
  const Exception& exception = logged.exception;
  return {.line = logged.line,
          .seen = (exception.module == "c10" ? "c10::" : "") + exception.type + ": " +
                  exception.message,
          .unconfirmed = unconfirmed};
}

}  // namespace

LogSearch::LogSearch(const std::vector<Case>& cases)
    : cases_(&cases),
      messages_(index_of(cases, message_of)),
      lines_(index_of(cases, identifying_text)),
      reader_(exception_types_in(cases), *this) {}

LogSearch::Index LogSearch::index_of(const std::vector<Case>& cases,
                                     const Pattern* (*pattern_of)(const FailurePattern&)) {
  std::map<std::string, size_t> places;
  std::vector<Pattern> patterns;
  std::vector<std::vector<const ExpectedFailure*>> users;
  for (const ExpectedFailure* entry : entries_of(cases)) {
    const Pattern* pattern = pattern_of(entry->pattern);
    if (pattern == nullptr) continue;
    const auto [place, is_new] = places.emplace(pattern->source(), patterns.size());
    if (is_new) {
      patterns.push_back(*pattern);
      users.emplace_back();
    }
    users[place->second].push_back(entry);
  }
  return {.users = std::move(users), .patterns = PatternSet(std::move(patterns))};
}

void LogSearch::saw_line(size_t number, const std::string& text) {
  for (const int index : lines_.patterns.found_in(text)) {
    for (const ExpectedFailure* entry : std::exchange(lines_.users[index], {}))
      seen_[entry].confirmed = {.line = number, .seen = trim(text)};
  }
}

void LogSearch::saw_exception(const LoggedException& logged) {
  std::vector<int> found = messages_.patterns.found_in(logged.exception.message);
  if (!logged.following_lines.empty()) {
    for (const int index :
         messages_.patterns.found_in(logged.exception.message + logged.following_lines))
      add_once(found, index);
  }
  for (const int index : found) {
    for (const ExpectedFailure* entry : messages_.users[index]) {
      Seen& seen = seen_[entry];
      if (!is_earlier(logged.line, seen.confirmed)) continue;
      const auto& wanted = std::get<Raises>(entry->pattern);
      if (shows(logged, wanted)) {
        seen.confirmed = occurrence_of(logged, "");
      } else if (!seen.was_raised_elsewhere &&
                 shows(logged, {.type = wanted.type, .message = wanted.message})) {
        seen.was_raised_elsewhere = logged.has_all_frames;
        if (is_earlier(logged.line, seen.possible))
          seen.possible = occurrence_of(logged, wanted.raised_in);
      }
    }
  }
}

std::vector<KnownFailure> LogSearch::finish() {
  reader_.finish();
  return known_failures_in(*cases_, [this](const ExpectedFailure& entry) {
    const Seen& seen = seen_[&entry];
    // A summary repeats an error without its traceback, so one whole traceback that lacks the
    // function rules out those repeats too.
    return seen.confirmed || seen.was_raised_elsewhere ? seen.confirmed : seen.possible;
  });
}

}  // namespace torchrepro
