#include "diff/bisect_calls.hpp"

#include "bisect/bisection.hpp"
#include "catalog/plain_target.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

void note_boundary(const BisectResult& result, CallDifference& difference) {
  difference.bisect_note = result.problem;
  if (!result.boundary) return;
  difference.last_good = result.boundary->last_good.result.key.torch;
  difference.first_bad = result.boundary->first_bad.result.key.torch;
}

}  // namespace

void bisect_calls(LocalRunner& local, const Case& program, const DiffSettings& settings,
                  const std::vector<TorchRequest>& limits, DiffFindings& findings, Status& status) {
  for (CallDifference& difference : findings.differences) {
    if (difference.script.empty()) {
      difference.bisect_note = "no script repeats it";
      continue;
    }
    const Activity activity(status, "bisecting " + difference.site.call);
    std::vector<Case> target = {file_target(difference.script)};
    Case& script = target.front();
    script.ranks.assign(1, std::max(difference.ranks, 1));
    script.under_torchrun = difference.ranks > 0;
    if (difference.site.call.starts_with("torch.ops.")) script.dependencies = program.dependencies;
    BisectSettings search{.good = settings.first,
                          .bad = settings.second.value_or(settings.first),
                          .limits = limits,
                          .criterion = {.values = ValueSource::kNone, .repeat = 1},
                          .retry_policy = {.repeat = 1},
                          .measure = "none",
                          .confirms = false,
                          .explains = false};
    // The script of a region fails where the compiler is wrong, which may be on the first version.
    if (difference.evidence.sample.ends_with(".first")) std::swap(search.good, search.bad);
    const TempFolder unused;
    Journal journal(unused.path(), "call", true);
    try {
      note_boundary(
          bisect_target({.target = &target,
                         .selection = {.ranks = script.ranks, .gpus = settings.selection.gpus},
                         .manager = &local.environments,
                         .runner = &local.runner,
                         .journal = &journal,
                         .status = &status},
                        search),
          difference);
    } catch (const Error& problem) {  // The difference is worth reporting without its release.
      difference.bisect_note = problem.what();
    }
    throw_if_interrupted();
  }
}

}  // namespace torchrepro
