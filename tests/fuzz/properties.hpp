// Properties that the parsers must have for any input. The RapidCheck tests and the fuzzer share
// them. Each function returns a description of the violation, or "" if there is none.
#pragma once

#include <string>

#include "logs/log.hpp"
#include "logs/stack.hpp"
#include "logs/traceback.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/text_decoder.hpp"
#include "version/version.hpp"

namespace torchrepro::properties {

inline std::string of_version(const std::string& text) {
  const std::optional<Version> version = Version::parse(text);
  if (!version) return "";
  const std::string normal = version->text();
  const std::optional<Version> again = Version::parse(normal);
  if (!again || *again != *version || again->text() != normal)
    return "the version's normal text parses as another version";
  for (const char* inclusive : {"==", ">=", "<="}) {
    if (!VersionRange(inclusive + normal).contains(*version))
      return "the version is outside a range that includes it";
  }
  for (const char* exclusive : {"!=", ">", "<"}) {
    if (VersionRange(exclusive + normal).contains(*version))
      return "the version is inside a range that excludes it";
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
  return by_clause == range->contains(version) ? ""
                                               : "the range disagrees with its separate clauses";
}

inline std::string of_decoding(const std::string& text) {
  if (!is_utf8(decode_text(text))) return "the decoded text is not UTF-8";
  const std::string safe = printable(text);
  if (!is_utf8(safe) || safe.find('\x1b') != std::string::npos)
    return "printable() left an escape or invalid UTF-8";
  return "";
}

inline std::string of_log(const std::string& text) {
  const std::string safe = printable(text);
  for (const Chain& chain : tracebacks_in(text)) {
    if (chain.empty()) return "a chain is empty";
    for (const Exception& link : chain) {
      if (link.type.empty() || safe.find(link.type) == std::string::npos)
        return "an exception's type is not in the text";
      if (valid_utf8(link.message) != link.message) return "a message is not UTF-8";
    }
  }
  for (const LoggedException& logged : exceptions_in_log(text, {"Error", "ValueError"})) {
    const std::string whole = logged.exception.message + logged.following_lines;
    if (logged.line == 0 || printable(whole) != whole)
      return "a logged exception has no line number or is not printable";
  }
  for (const auto& frames : {python_stack_in(text), crash_stack_in(text), native_stack_in(text)}) {
    for (const Frame& frame : frames) {
      if (frame.function.empty() || frame.line < 0)
        return "a frame has no function or a negative line";
    }
  }
  return of_decoding(text);
}

// Reads the first line as a version, the second as a range for it, and the whole text as a log.
inline std::string of_anything(const std::string& text) {
  const Strings lines = split(text, '\n');
  const Version version = Version::parse(lines.front()).value_or(Version{.release = {2, 10, 0}});
  return of_version(lines.front()) + of_range(lines.size() > 1 ? lines[1] : text, version) +
         of_log(text);
}

}  // namespace torchrepro::properties
