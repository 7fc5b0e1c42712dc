// What must hold of the parsers for any input at all. The seeded tests and the fuzzer share it.
// Each returns what is violated, or "".
#pragma once

#include <string>

#include "logs/log.hpp"
#include "logs/stack.hpp"
#include "logs/traceback.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro::properties {

inline std::string of_version(const std::string& text) {
  const std::optional<Version> version = Version::parse(text);
  if (!version) return "";
  const std::string normal = version->text();
  const std::optional<Version> again = Version::parse(normal);
  if (!again || *again != *version || again->text() != normal) return "its text is another version";
  for (const char* inclusive : {"==", ">=", "<="}) {
    if (!VersionRange(inclusive + normal).contains(*version)) return "it is outside its own range";
  }
  for (const char* exclusive : {"!=", ">", "<"}) {
    if (VersionRange(exclusive + normal).contains(*version)) return "it differs from itself";
  }
  return "";
}

inline std::string of_range(const std::string& text, const Version& version) {
  std::optional<VersionRange> range;
  try {
    range.emplace(text);
  } catch (const UsageError&) {
    return "";
  }
  bool by_clause = true;
  for (const std::string& clause : split(text, ','))
    by_clause = VersionRange(clause).contains(version) && by_clause;
  return by_clause == range->contains(version) ? "" : "it is not the conjunction of its clauses";
}

inline std::string of_log(const std::string& text) {
  const std::string safe = printable(text);
  if (valid_utf8(safe) != safe || safe.find('\x1b') != std::string::npos)
    return "it is unprintable";
  for (const Chain& chain : tracebacks_in(text)) {
    if (chain.empty()) return "a chain is empty";
    for (const Exception& link : chain) {
      if (link.type.empty() || safe.find(link.type) == std::string::npos)
        return "a type is made up";
      if (valid_utf8(link.message) != link.message) return "a message is not UTF-8";
    }
  }
  for (const LoggedException& logged : Log(text).exceptions({"Error", "ValueError"})) {
    const std::string whole = logged.exception.message + logged.sequel;
    if (logged.line == 0 || printable(whole) != whole) return "a sighting is unprintable";
  }
  for (const auto& frames : {python_stack_in(text), crash_stack_in(text), native_stack_in(text)}) {
    for (const Frame& frame : frames) {
      if (frame.function.empty() || frame.line < 0) return "a frame is made up";
    }
  }
  return "";
}

// The first line is also the version that the second is held against, as a range.
inline std::string of_anything(const std::string& text) {
  const Strings lines = split(text, '\n');
  const Version version = Version::parse(lines.front()).value_or(Version{.release = {2, 10, 0}});
  return of_version(lines.front()) + of_range(lines.size() > 1 ? lines[1] : text, version) +
         of_log(text);
}

}  // namespace torchrepro::properties
