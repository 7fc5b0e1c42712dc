#include "search/git_bisect.hpp"

#include "judge/failure_signature.hpp"
#include "util/error.hpp"

namespace torchrepro {

void prepare_for_git(std::vector<Case>& cases, const std::vector<TorchRequest>& requests,
                     Selection& selection) {
  if (requests.size() != 1 || requests.front().is_range()) {
    throw UsageError("--git-bisect needs one torch: give your build's interpreter with --torch");
  }
  selection = one_cell_of(cases, selection);
  for (Variant& variant : cases.front().variants) {
    for (ExpectedFailure& entry : variant.fails) entry.when.torch.reset();
  }
  const std::vector<PreparedEnvironment> any_torch(1);
  const Cell cell = plan(cases, any_torch, selection).front();
  if (!cell.error.empty()) throw Error("no commit can be tested: the cell " + cell.error);
  if (!cell.runs()) throw UsageError("every commit would be skipped: " + cell.skip_reason);
}

GitAnswer answer_for_git(const Result& result, const std::string& log,
                         const std::optional<Pattern>& match) {
  if (result.judgement.torch_does_not_import || result.judgement.verdict == Verdict::kSkipped) {
    return {.kind = GitAnswer::Kind::kSkip, .reason = "skip: " + result.judgement.reason};
  }
  if (result.judgement.verdict == Verdict::kError) {
    return {.kind = GitAnswer::Kind::kAbort, .reason = "abort: " + result.judgement.reason};
  }
  if (!result.judgement.failure) return {.kind = GitAnswer::Kind::kPasses, .reason = "it passes"};
  const std::string seen = FailureSignature(result).text();
  if (!match && result.judgement.expected.empty()) {
    return {.kind = GitAnswer::Kind::kFails,
            .reason = "it fails: " + seen + "\n  Without --match, any failure counts."};
  }
  const bool documented =
      result.judgement.verdict == Verdict::kReproduced ||
      (result.judgement.verdict == Verdict::kFlaky && result.counts.reproduced_runs > 0);
  if (match ? is_found_in(*match, result, log) : documented) {
    return {.kind = GitAnswer::Kind::kFails, .reason = "it fails: " + seen};
  }
  return {.kind = GitAnswer::Kind::kSkip, .reason = "skip: it fails in another way: " + seen};
}

int git_status(GitAnswer::Kind kind, bool finds_fix) {
  if (kind == GitAnswer::Kind::kAbort) return kGitAbort;
  if (kind == GitAnswer::Kind::kSkip) return kGitSkip;
  return (kind == GitAnswer::Kind::kFails) == finds_fix ? 0 : 1;
}

}  // namespace torchrepro
