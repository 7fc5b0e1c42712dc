#include "proof/skipped_work.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/failure_signature.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

bool has_line(const std::vector<Frame>& frames, const Frame& wanted) {
  return std::ranges::any_of(frames, [&wanted](const Frame& each) {
    return each.line == wanted.line && each.file == wanted.file;
  });
}

std::string place_of_line(const Frame& line) {
  return fmt::format("line {} of {}", line.line, fs::path(line.file).filename().string());
}

// A target may take another branch on each version. So only its checks must be reached, and the
// lines that both versions reach.
std::string skipped_line(const TracedRun& patched, const TracedRun& good, const TracedRun& bad,
                         const LineReader& read_line) {
  static const Pattern checks(R"(\bassert|\bcheck(_close)?\(|\.raises\()");
  static const Pattern fails(R"(^\s*(raise\b|(sys\.)?exit\([^0)]|(pytest|self)\.fail\())");
  for (const Frame& line : good.trace.reached) {
    if (has_line(patched.trace.reached, line)) continue;
    if (has_line(bad.trace.reached, line) || checks.found_in(read_line(line.file, line.line)) ||
        fails.found_in(read_line(line.file, line.line + 1)))
      return "it does not reach " + place_of_line(line);
  }
  // Old text that does not fit may raise an error which the target handles.
  static const Pattern handler(R"(^\s*except\b)");
  for (const Frame& line : patched.trace.reached) {
    if (!has_line(good.trace.reached, line) && !has_line(bad.trace.reached, line) &&
        handler.found_in(read_line(line.file, line.line)))
      return "it raises a new exception, which is handled at " + place_of_line(line);
  }
  return "";
}

struct SharedCalls {
  size_t count = 0;            // Both versions call this many functions.
  std::vector<Frame> skipped;  // The patched one does not call these.
};

SharedCalls shared_calls(const Trace& patched, const Trace& good, const Trace& bad) {
  SharedCalls shared;
  for (const auto& [file, calls] : bad.calls) {
    for (const Call& call : calls) {
      const std::string& name = call.function.function;
      if (call.depth == 0 || name.starts_with('<') || !good.has_called(file, name)) continue;
      ++shared.count;
      if (!patched.has_called(file, name))
        shared.skipped.push_back({.file = file, .function = name});
    }
  }
  return shared;
}

// A patch may well bypass a few functions. Most of what both versions run must still run, and so
// must the functions that were running at the failure.
std::string skipped_calls(const SharedCalls& shared, const std::vector<Frame>& failing) {
  for (const Frame& skipped : shared.skipped) {
    const auto is_it = [&skipped](const Frame& each) {
      return each.file.ends_with("/torch/" + skipped.file) && each.function == skipped.function;
    };
    if (std::ranges::any_of(failing, is_it))
      return fmt::format("it no longer calls {} in torch/{}", skipped.function, skipped.file);
  }
  constexpr size_t kFew = 5;
  if (shared.skipped.size() <= std::max(kFew, shared.count / 5)) return "";
  return fmt::format("it calls only {} of the {} functions that both versions call",
                     shared.count - shared.skipped.size(), shared.count);
}

}  // namespace

std::string work_skipped_by(const TracedRun& patched, const TracedRun& good, const TracedRun& bad,
                            const LineReader& read_line) {
  const Reported& wanted = good.result.reported;
  const Reported& got = patched.result.reported;
  // Another test of a suite may fail for a cause of its own.
  if (patched.result.judgement.outcome == good.result.judgement.outcome &&
      got.checks < wanted.checks)
    return fmt::format("it makes {} of the good version's {}", got.checks,
                       count_of(wanted.checks, "check"));
  const std::vector<Frame> failing = frames_of(bad.result.judgement.failure);
  const std::string line = skipped_line(patched, good, bad, read_line);
  return line.empty() ? skipped_calls(shared_calls(patched.trace, good.trace, bad.trace), failing)
                      : line;
}

bool comes_as_far_as(const Trace& patched, const Trace& good, const Trace& bad) {
  const SharedCalls shared = shared_calls(patched, good, bad);
  return shared.skipped.size() <= shared.count / 50;
}

}  // namespace torchrepro
