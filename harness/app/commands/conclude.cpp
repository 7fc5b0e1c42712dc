#include "commands/conclude.hpp"

#include <fmt/format.h>

#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "reporters/junit.hpp"
#include "reporters/matrix_text.hpp"
#include "store/partial_run.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

Json document_of(const Matrix& matrix) {
  if (matrix.shard.is_null()) {
    Json document = run_to_json(matrix.results, results_folder());
    document["sweeps"] = sweeps_to_json(sweeps_in(matrix.results, matrix.columns), matrix.results);
    return document;
  }
  std::vector<PortableResult> pieces;
  pieces.reserve(matrix.results.size());
  for (const Result& result : matrix.results)
    pieces.push_back(make_portable(matrix.places[pieces.size()], result, results_folder()));
  Json document = part_to_json(pieces, results_folder());
  document["sweeps"] = Json::array();
  document["shard"] = matrix.shard;
  return document;
}

std::string render(const Matrix& matrix, const BisectHint& hint, Style style) {
  const std::string summary = render_summary(matrix.results, matrix.ids, style);
  if (!matrix.shard.is_null()) {
    return summary +
           fmt::format(
               "That is shard {}/{}; `torchrepro merge` makes the matrix from each one's --json.\n",
               matrix.shard["index"].dump(), matrix.shard["count"].dump());
  }
  const std::vector<Sweep> sweeps = sweeps_in(matrix.results, matrix.columns);
  return "\n" + render_matrix(matrix.results, matrix.columns, style) +
         render_sweeps(sweeps, matrix.results, matrix.ids, hint, style) + summary;
}

// As `--good` and `--bad` take it.
std::string name_for_bisect(const Result& result) {
  const EnvironmentFacts& facts = result.environment;
  if (facts.source == "path") return facts.path;
  return facts.source == "pip" ? "pip:" + result.torch : result.torch;
}

}  // namespace

std::string bisect_command(TargetOptions options, const Result& good, const Result& bad,
                           bool with_ranks) {
  options.torch.clear();
  Strings own = {"--good", name_for_bisect(good), "--bad", name_for_bisect(bad)};
  if (!bad.is_plain()) append(own, {"--variant", bad.variant});
  if (bad.device == "cuda" || with_ranks)
    append(own, {bad.device == "cuda" ? "--gpus" : "--ranks", std::to_string(bad.ranks)});
  return command_line("bisect", options, own);
}

Strings write_documents(const Matrix& matrix, const Destinations& files, const Json& more_fields) {
  Strings problems;
  const auto write = [&problems](const std::string& destination, const std::string& document) {
    try {
      deliver(destination, document);
    } catch (const Error& problem) {
      problems.emplace_back(problem.what());
    }
  };
  if (!files.json.empty()) {
    Json document = document_of(matrix);
    document.update(more_fields);
    write(files.json, dump_document(document));
  }
  if (!files.junit.empty()) write(files.junit, render_junit(matrix.results, results_folder()));
  return problems;
}

int conclude(const Matrix& matrix, const Destinations& files, const BisectHint& hint) {
  Strings problems = write_documents(matrix, files);
  const bool output_is_taken = files.take_the_output();
  print_for_people(render(matrix, hint, Style::of(output_is_taken ? stderr : stdout)),
                   output_is_taken);
  append(problems, matrix.problems);
  if (!problems.empty()) throw Error(join(problems, "\n"));
  return exit_status(matrix.results);
}

}  // namespace torchrepro::cli
