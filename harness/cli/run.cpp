#include <fmt/format.h>

#include "bisect/git_bisect.hpp"
#include "cli/commands.hpp"
#include "output/junit.hpp"
#include "output/matrix.hpp"
#include "output/progress.hpp"
#include "output/sweep.hpp"
#include "run/runner.hpp"
#include "store/result_json.hpp"
#include "util/error.hpp"
#include "util/locations.hpp"
#include "util/machine.hpp"

namespace torchrepro::cli {
namespace {

void check_options(const RunOptions& options) {
  if (!options.json.empty() && options.json == options.junit) {
    throw UsageError("--json and --junit name the same file");
  }
  if (!options.git_bisect && (options.match || options.find_fix)) {
    throw UsageError("--match and --find-fix need --git-bisect");
  }
  require_writable(options.json);
  require_writable(options.junit);
}

struct Matrix {
  std::vector<Result> results;
  std::vector<int64_t> ids;
  size_t columns = 0;
  bool all_stored = true;
  std::optional<GitAnswer> git_answer;
};

Matrix run_matrix(const RunOptions& options) {
  Selection selection = {.variants = items_of(options.variants, "--variant"),
                         .ranks = rank_counts(options.ranks)};
  std::vector<Case> cases = cases_of(options, selection.ranks);
  const std::vector<Request> requests = parse_requests(options.torch);
  const std::optional<Pattern> match = match_of(options);
  const ProviderSettings settings = {.passed_on = passed_on(options.variables),
                                     .nightly_index = nightly_index(options.index_url)};
  if (options.git_bisect) prepare_for_git(cases, requests, selection);
  plan(cases, std::vector<Supplied>(requests.size()), selection);  // for its complaints
  check_options(options);

  Progress progress;
  note_what_is_left_out(cases, progress);
  Provider provider(Cache(cache_folder()), progress, settings);
  Runner runner(provider, progress,
                {.executor = {.timeout = options.timeout, .passed_on = settings.passed_on},
                 .standards = {.require_checks = options.require_checks},
                 .cores = options.jobs.value_or(usable_cores()),
                 .plain_cells_overlap = options.jobs.has_value(),
                 .fresh = options.fresh || options.git_bisect,
                 .reuse = options.reuse,
                 .repeat = options.repeat});
  const std::vector<Choice> choices = provider.choose(requests);
  std::vector<Supplied> environments(choices.size());
  const std::vector<Cell> cells = plan(cases, environments, selection);
  progress.expect_cells(cells.size());
  Matrix matrix{.columns = environments.size()};
  const auto show_progress = [&progress](const Result& result) { progress.finished(result); };
  for (Finished& each : runner.run(cells, choices, environments, show_progress)) {
    matrix.results.push_back(std::move(each.result));
    matrix.ids.push_back(each.id);
  }
  matrix.all_stored = runner.all_stored();
  if (options.git_bisect) {
    const Result& result = matrix.results.front();
    matrix.git_answer =
        answer_for_git(result, log_of(result), match, environments.front().does_not_import);
  }
  return matrix;
}

// As `--good` and `--bad` take it.
std::string name_for_bisect(const Result& result) {
  const EnvironmentFacts& facts = result.environment;
  if (facts.source == "path") return facts.path;
  return facts.source == "pip" ? "pip:" + result.torch : result.torch;
}

BisectHint bisect_hint(const RunOptions& options) {
  return [&options](const Result& good, const Result& bad) {
    TargetOptions same = static_cast<const TargetOptions&>(options);
    same.torch.clear();
    if (same.targets.size() > 1)
      same.targets = {bad.plain_path().lexically_proximate(fs::current_path())};
    Strings own = {"--good", name_for_bisect(good), "--bad", name_for_bisect(bad)};
    if (!options.ranks.empty()) own.insert(own.end(), {"--ranks", std::to_string(bad.ranks)});
    return command_line("bisect", same, own);
  };
}

}  // namespace

int run(const RunOptions& options) {
  const Matrix matrix = run_matrix(options);
  const std::vector<Sweep> sweeps = sweeps_in(matrix.results, matrix.columns);
  // A file that cannot be written must not cost the others, or the matrix.
  Strings problems;
  const auto write = [&problems](const std::string& destination, const std::string& document) {
    try {
      deliver(destination, document);
    } catch (const Error& problem) {
      problems.emplace_back(problem.what());
    }
  };
  if (!options.json.empty()) {
    Json document = run_to_json(matrix.results, results_folder());
    document["sweeps"] = sweeps_to_json(sweeps, matrix.results);
    write(options.json, dump_document(document));
  }
  if (!options.junit.empty()) write(options.junit, render_junit(matrix.results, results_folder()));

  const bool output_is_taken = options.json == "-" || options.junit == "-";
  const Style style = Style::of(output_is_taken ? stderr : stdout);
  if (const std::optional<GitAnswer>& answer = matrix.git_answer) {
    print_for_people(printable("torchrepro: " + answer->reason + "\n"), output_is_taken);
    if (!problems.empty()) throw Error(join(problems, "\n"));
    return git_status(answer->kind, options.find_fix);
  }
  print_for_people(
      "\n" + render_matrix(matrix.results, matrix.columns, style) +
          render_sweeps(sweeps, matrix.results, matrix.ids, bisect_hint(options), style) +
          render_summary(matrix.results, matrix.ids, style),
      output_is_taken);
  if (!matrix.all_stored)
    problems.push_back("some results could not be stored in " + results_folder().string());
  if (!problems.empty()) throw Error(join(problems, "\n"));
  return exit_status(matrix.results);
}

}  // namespace torchrepro::cli
