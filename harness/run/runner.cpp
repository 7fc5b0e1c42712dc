#include "run/runner.hpp"

#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/locations.hpp"

namespace torchrepro {

std::string log_of(const Result& result) {
  if (!result.failure || !result.failure->rank) return "";
  const auto rank = static_cast<size_t>(*result.failure->rank);
  if (rank >= result.logs.size()) return "";
  return printable(read_tail(results_folder() / result.logs[rank], 1U << 20U));
}

Runner::Runner(Provider& provider, Status& status, ExecutorSettings settings, Standards standards)
    : provider_(&provider),
      status_(&status),
      settings_(std::move(settings)),
      standards_(standards),
      store_(results_folder()),
      run_id_(store_.begin_run()) {}

Cell Runner::with_dependencies(const Cell& cell) {
  if (!cell.runs()) return cell;
  const auto [entry, added] = overlays_.try_emplace({cell.owner, cell.torch});
  if (added) entry->second = provider_->supply_with(*cell.torch, cell.owner->dependencies);
  return moved_to(cell, entry->second);
}

std::vector<Finished> Runner::run(const std::vector<Cell>& cells,
                                  const std::function<void(const Result&)>& on_result) {
  std::vector<Cell> ready;
  ready.reserve(cells.size());
  for (const Cell& cell : cells) ready.push_back(with_dependencies(cell));
  const fs::path folder = results_folder();
  ExecutorSettings settings = settings_;
  settings.logs = folder / "logs" / std::to_string(run_id_);
  if (++batches_ > 1) settings.logs += "." + std::to_string(batches_);

  std::vector<Finished> finished(cells.size());
  execute(ready, settings, *status_, [&](size_t index, const Execution& execution) {
    Result& result = finished[index].result;
    result = judge(ready[index], execution.observation, standards_);
    result.command = execution.plain_command;
    for (const fs::path& log : execution.logs)
      result.logs.push_back(log.lexically_relative(folder));
    // A cell that was cut short must not take the place of an earlier result.
    if (interrupting_signal() != 0 && result.verdict == Verdict::kError) return;
    const std::vector<RankReport>& ranks = execution.observation.ranks;
    if (result.outcome && !ranks.empty() && !ranks.front().started && result.is_plain() &&
        !std::exchange(has_warned_, true)) {
      status_->note(
          "warning: no Python was seen to start, so nothing confirms which torch ran. A command "
          "that sets PYTHONPATH should keep the old value in it.");
    }
    if (on_result) on_result(result);
    try {
      finished[index].id = store_.add(run_id_, result);
    } catch (const Error& problem) {  // the matrix and the files can still carry the results
      if (std::exchange(all_stored_, false)) status_->note(problem.what());
    }
  });
  return finished;
}

std::vector<Call> Runner::calls_of(const Cell& cell) {
  const TempFolder logs;
  ExecutorSettings settings = settings_;
  settings.logs = logs.path();
  settings.passed_on["TORCHREPRO_TRACE"] = "1";
  std::vector<Call> calls;
  execute({with_dependencies(cell)}, settings, *status_,
          [&calls](size_t, const Execution& execution) {
            for (const RankReport& report : execution.observation.ranks)
              append(calls, report.calls);
          });
  return calls;
}

}  // namespace torchrepro
