#include <fmt/format.h>

#include "bench/comparability.hpp"
#include "bench/sampler.hpp"
#include "commands/commands.hpp"
#include "compare/pairing.hpp"
#include "config.hpp"
#include "envs/parse_request.hpp"
#include "host/locations.hpp"
#include "json/benchmark_json.hpp"
#include "reporters/benchmark_text.hpp"
#include "reporters/google_benchmark.hpp"
#include "reporters/progress.hpp"
#include "reporters/trends.hpp"
#include "store/benchmark_store.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

Pairing pairing_of(const BenchOptions& options) {
  Pairing pairing{.compared = items_of(options.compare, "--compare"),
                  .variant = options.variant,
                  .ranks = options.gpus.empty() ? counts_of(options.ranks, "--ranks")
                                                : counts_of(options.gpus, "--gpus")};
  if (pairing.compared.size() == 1)
    throw UsageError("--compare takes two variants or more, as in --compare broken,fixed");
  return pairing;
}

// A version may be named twice, to compare it with itself.
std::vector<ResolvedTorch> choices_for(const BenchOptions& options,
                                       const std::vector<TorchRequest>& requests,
                                       EnvironmentManager& manager) {
  std::vector<ResolvedTorch> choices;
  for (const TorchRequest& request : requests) append(choices, manager.choose({request}));
  for (const ResolvedTorch& choice : choices) {
    if (options.compare.empty() && !options.across_sources && choice.gap.empty())
      require_one_source(choices.front(), choice);
  }
  return choices;
}

void export_samples(const std::vector<BenchmarkRun>& benchmark_runs, const fs::path& folder,
                    bool output_is_taken) {
  static const Pattern unfit(R"([^\w.+-]+)");
  for (const auto& [label, document] : to_google_benchmark(benchmark_runs)) {
    const fs::path file = folder / (unfit.replace_in(label, "_") + ".json");
    write_file(file, dump_document(document));
    print_for_people(printable("Samples: " + file.string()) + "\n", output_is_taken);
  }
}

struct Measured {
  std::vector<BenchmarkRun> benchmark_runs;
  std::vector<Measurement> history;  // of the series that they added to
  Acceptances acceptances;
  Strings problems;
};

void keep(Runner& runner, Measured& measured) {
  BenchmarkRun& benchmark_run = measured.benchmark_runs.back();
  try {
    BenchmarkStore benchmarks(runner.store());
    const Strings series = benchmarks.add(runner.run_id(), benchmark_run);
    // A comparison has its own verdict.
    if (benchmark_run.sides.size() > 1) return;
    const std::vector<Measurement> all =
        benchmarks.measurements(benchmark_run.sides.front().case_name);
    for (const Measurement& each : all) {
      if (contains(series, each.series)) measured.history.push_back(each);
    }
    if (!all.empty() && contains(series, all.back().series) && starts_afresh(all)) {
      benchmark_run.notes.emplace_back(
          "This begins a new history: the source, its settings or the machine have changed.");
    }
    measured.acceptances = benchmarks.acceptances();
  } catch (const Error& problem) {  // the table and the files can still carry the results
    add_once(measured.problems, problem.what());
  }
}

Measured measure(const BenchOptions& options) {
  Pairing pairing = pairing_of(options);
  const std::vector<Case> cases = cases_of(options, pairing.ranks);
  const std::vector<TorchRequest> requests = parse_requests(
      options.torch.empty() ? Strings{split(config::kDefaultTorch, ',').back()} : options.torch);
  EnvironmentSettings supply = supply_of(options);
  Sampling sampling = sampling_of(options.sampling);
  sampling.least_rounds = options.rounds;
  sampling.fresh = options.fresh;
  pair_up(cases, std::vector<PreparedEnvironment>(1), pairing);  // for its complaints
  require_writable(options.json);
  if (!options.export_folder.empty()) require_writable(fs::path(options.export_folder) / "any");
  const GpuSet gpus = options.gpus.empty() ? GpuSet() : gpus_for(supply);
  supply.only_for_gpus = !options.gpus.empty();
  if (supply.only_for_gpus) pairing.gpus = supply.gpus = &gpus;
  const bool lacks_gpus = supply.only_for_gpus && std::ranges::min(pairing.ranks) > gpus.count();

  Progress progress;
  note_what_is_left_out(cases, progress);
  EnvironmentManager manager(Cache(cache_folder()), progress, supply);
  const std::vector<ResolvedTorch> choices =
      lacks_gpus ? as_asked(requests) : choices_for(options, requests, manager);
  Runner runner(manager, progress,
                {.executor = {.timeout = options.timeout, .passed_on = supply.passed_on}});
  std::vector<PreparedEnvironment> environments;
  environments.reserve(choices.size());
  for (const ResolvedTorch& choice : choices)
    environments.push_back(lacks_gpus ? PreparedEnvironment{.label = choice.label}
                                      : manager.prepare(choice));
  const std::vector<std::vector<Cell>> benchmark_runs = pair_up(cases, environments, pairing);
  sampling.rules.alpha /= static_cast<double>(benchmark_runs.size());

  Measured measured;
  for (const std::vector<Cell>& cells : benchmark_runs) {
    try {
      measured.benchmark_runs.push_back(sample(cells, sampling, runner, progress));
    } catch (const Error& problem) {
      measured.problems.emplace_back(problem.what());
      break;
    }
    keep(runner, measured);
  }
  return measured;
}

}  // namespace

int bench(const BenchOptions& options) {
  const Measured measured = measure(options);
  const std::vector<Trend> trends = trends_in(measured.history, measured.acceptances);
  const bool is_up = std::any_of(trends.begin(), trends.end(), std::mem_fn(&Trend::is_up));

  const bool output_is_taken = options.json == "-";
  const Style style = Style::of(output_is_taken ? stderr : stdout);
  std::string text;
  for (const BenchmarkRun& benchmark_run : measured.benchmark_runs)
    text += "\n" + render_benchmark_run(benchmark_run, style);
  text += render_trends(trends, style);
  if (is_up) text += "\nTo make a shift the new baseline: torchrepro history NAME --accept\n";
  const bool is_alone =
      !measured.benchmark_runs.empty() && measured.benchmark_runs.front().sides.size() == 1;
  if (is_alone && !measured.benchmark_runs.front().comparisons.empty() &&
      std::all_of(trends.begin(), trends.end(), std::mem_fn(&Trend::is_too_short)))
    text += "\nThere is no baseline yet.\n";
  print_for_people(text, output_is_taken);

  if (!options.json.empty()) {
    Json document = benchmark_runs_to_json(measured.benchmark_runs);
    document["trends"] = trends_to_json(trends);
    deliver(options.json, dump_document(document));
  }
  if (!options.export_folder.empty())
    export_samples(measured.benchmark_runs, options.export_folder, output_is_taken);
  if (!measured.problems.empty()) throw Error(join(measured.problems, "\n"));
  const int status = exit_status(measured.benchmark_runs);
  return status == 0 && is_up ? kExitRed : status;
}

}  // namespace torchrepro::cli
