#include "reporters/json_reporter.hpp"

#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "reporters/output.hpp"
#include "reporters/sweep_report.hpp"
#include "store/partial_run.hpp"

namespace torchrepro {
namespace {

Json matrix_document(const Matrix& matrix) {
  Json document = run_to_json(matrix.results, results_folder());
  document["sweeps"] = sweeps_to_json(sweeps_in(matrix), matrix.results);
  return document;
}

// A shard's document holds its logs too, because `merge` may run on another machine.
Json shard_document(const std::vector<Result>& results, const ShardPart& shard) {
  std::vector<PortableResult> portables;
  portables.reserve(results.size());
  for (const Result& result : results)
    portables.push_back(
        make_portable(shard.cell_indexes[portables.size()], result, results_folder()));
  Json document = part_to_json(portables, results_folder());
  document["sweeps"] = Json::array();
  document["shard"] = shard.description;
  return document;
}

}  // namespace

void JsonReporter::run_finished(const FinishedRun& run) {
  Json document =
      run.shard ? shard_document(run.matrix.results, *run.shard) : matrix_document(run.matrix);
  if (more_fields_) document.update(more_fields_(run.matrix));
  write_json(destination_, document);
}

}  // namespace torchrepro
