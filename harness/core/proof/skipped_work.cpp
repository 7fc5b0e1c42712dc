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

// A target may take another branch on each version, so only its checks must be reached.
std::string skipped_line(const TracedRun& patched, const TracedRun& good,
                         const std::vector<Frame>& failing, const LineReader& read_line) {
  static const Pattern checks(R"(\bassert|\bcheck(_close)?\(|\.raises\()");
  static const Pattern fails(R"(^\s*(raise\b|(sys\.)?exit\([^0)]|(pytest|self)\.fail\())");
  for (const Frame& line : good.trace.reached) {
    const bool counts = has_line(failing, line) || checks.found_in(read_line(line.file, line.line)) ||
                        fails.found_in(read_line(line.file, line.line + 1));
    if (counts && !has_line(patched.trace.reached, line)) {
      return fmt::format("it does not reach line {} of {}", line.line,
                         fs::path(line.file).filename().string());
    }
  }
  return "";
}

// A patch may well bypass a few functions. Most of what both versions run must still run, and so
// must the functions that were running at the failure.
std::string skipped_calls(const TracedRun& patched, const TracedRun& good, const TracedRun& bad,
                          const std::vector<Frame>& failing) {
  size_t shared = 0;
  size_t skipped = 0;
  for (const auto& [file, calls] : bad.trace.calls) {
    for (const Call& call : calls) {
      const Frame& function = call.function;
      if (call.depth == 0 || function.function.starts_with('<') ||
          !good.trace.has_called(file, function.function))
        continue;
      ++shared;
      if (patched.trace.has_called(file, function.function)) continue;
      ++skipped;
      const auto is_it = [&function](const Frame& each) {
        return each.file == function.file && each.function == function.function;
      };
      if (std::ranges::any_of(failing, is_it))
        return fmt::format("it no longer calls {} in torch/{}", function.function, file);
    }
  }
  constexpr size_t kFew = 5;
  if (skipped <= std::max(kFew, shared / 5)) return "";
  return fmt::format("it calls only {} of the {} functions that both versions call",
                     shared - skipped, shared);
}

}  // namespace

std::string work_skipped_by(const TracedRun& patched, const TracedRun& good, const TracedRun& bad,
                            const LineReader& read_line) {
  const Reported& wanted = good.result.reported;
  const Reported& got = patched.result.reported;
  // Another test of a suite may fail for a cause of its own.
  if (patched.result.judgement.outcome == good.result.judgement.outcome &&
      got.checks < wanted.checks)
    return fmt::format("it makes {} of the good version's {}", got.checks, count_of(wanted.checks, "check"));
  const std::vector<Frame> failing = frames_of(bad.result.judgement.failure);
  const std::string line = skipped_line(patched, good, failing, read_line);
  return line.empty() ? skipped_calls(patched, good, bad, failing) : line;
}

}  // namespace torchrepro
