#include "judge/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/root_cause.hpp"

namespace torchrepro {
namespace {

std::string verdict_and_failure(const Result& result) {
  return name_of(result.judgement.verdict) +
         (result.judgement.failure ? ", with " + result.judgement.failure->summary() : "");
}

}  // namespace

Result confirmed(Result forked, const Result& fresh) {
  if (forked.judgement.outcome == Outcome::kTimedOut && fresh.judgement.failure &&
      is_importing_torch(*fresh.judgement.failure))
    return forked;
  // An error says nothing about torch, so it can neither confirm nor contradict.
  if (forked.judgement.verdict == Verdict::kError || fresh.judgement.verdict == Verdict::kError)
    return fresh;
  const auto type_of = [](const Result& run) {
    return run.judgement.failure ? run.judgement.failure->type : "";
  };
  if (forked.judgement.verdict == fresh.judgement.verdict &&
      forked.judgement.outcome == fresh.judgement.outcome && type_of(forked) == type_of(fresh)) {
    forked.provenance.confirmed = true;
    return forked;
  }
  const std::string reason = fmt::format(
      "a forked run and a new process disagree\nforked: {}\nnew: {}\n"
      "Run it with --repeat 10. If all ten agree, forking changes this case's result: "
      "set fork = false in case.toml.",
      verdict_and_failure(forked), verdict_and_failure(fresh));
  const RunCounts counts = {
      .runs = 2,
      .failed_runs = (forked.judgement.failure ? 1 : 0) + (fresh.judgement.failure ? 1 : 0),
      .reproduced_runs = fresh.judgement.verdict == Verdict::kReproduced ? 1 : 0};
  Result flaky = forked.judgement.failure ? forked : fresh;
  flaky.judgement.verdict = Verdict::kFlaky;
  flaky.judgement.reason = reason;
  flaky.counts = counts;
  return flaky;
}

std::string ending_of(const Result& run) {
  const Judgement& judgement = run.judgement;
  Strings parts = {name_of(judgement.verdict), judgement.outcome ? name_of(*judgement.outcome) : "",
                   judgement.failure ? judgement.failure->type : ""};
  for (const TestResult& test : run.reported.tests) {
    if (test.outcome != TestOutcome::kPassed) parts.push_back(name_of(test.outcome) + test.id);
  }
  std::sort(parts.begin() + 3, parts.end());
  return fingerprint(parts);
}

bool Repeats::add(Result run) {
  ++runs_;
  forked_ += run.provenance.forked ? 1 : 0;
  failures_ += run.judgement.outcome && run.judgement.failure ? 1 : 0;
  ++counts_[run.judgement.verdict];
  const Verdict verdict = run.judgement.verdict;
  if (first_.contains(verdict) && (run.provenance.forked || !first_[verdict].provenance.forked))
    return false;
  first_[verdict] = std::move(run);
  return true;
}

Result Repeats::result() const {
  const bool has_error = first_.contains(Verdict::kError);
  const bool disagree = first_.size() > (has_error ? 2U : 1U);
  const auto worth_showing = [disagree](const auto& entry) {
    const Result& run = entry.second;
    const bool is_error = run.judgement.verdict == Verdict::kError;
    return std::tuple(is_error != disagree, run.judgement.failure.has_value(), !run.is_green());
  };
  Result result = std::ranges::max_element(first_, {}, worth_showing)->second;
  // A run that ended in an error, such as an interrupt, does not count as a run of the cell.
  result.counts.runs = runs_ - (has_error ? counts_.at(Verdict::kError) : 0);
  result.counts.failed_runs = failures_;
  result.counts.forked_runs = forked_;
  if (!disagree) return result;

  Strings counts;
  for (const auto& [verdict, count] : counts_) {
    if (verdict == Verdict::kReproduced) result.counts.reproduced_runs = count;
    counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  result.judgement.verdict = Verdict::kFlaky;
  result.judgement.reason =
      fmt::format("it failed in {} of {} runs ({:.3g}%): {}{}", failures_, result.counts.runs,
                  100.0 * failures_ / result.counts.runs, join(counts, ", "),
                  result.judgement.failure ? "\ngot " + result.judgement.failure->summary() : "");
  for (const auto& [verdict, run] : first_) {
    if (!run.provenance.forked) continue;
    result.judgement.reason += fmt::format(
        "\nOnly forked runs {}, though other forks ended as new processes did; --fresh forks none.",
        name_of(verdict));
  }
  return result;
}

}  // namespace torchrepro
