// `torchrepro bench` compares the time and memory of two versions or variants, or tracks one.

#include <algorithm>

#include "bench/comparability.hpp"
#include "bench/sampler.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "compare/pairing.hpp"
#include "config.hpp"
#include "envs/parse_request.hpp"
#include "json/benchmark_json.hpp"
#include "options/project_defaults.hpp"
#include "options/values.hpp"
#include "reporters/benchmark_text.hpp"
#include "reporters/google_benchmark.hpp"
#include "reporters/progress_reporter.hpp"
#include "reporters/trends.hpp"
#include "store/benchmark_store.hpp"

namespace torchrepro::cli {
namespace {

struct BenchOptions {
  TargetOptions target;
  Strings compare;
  std::string variant;
  Strings ranks;
  Strings gpus;
  SamplingOptions sampling;
  size_t rounds = 0;

  bool fresh = false;
  std::string export_folder;
  std::string json;
};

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
  // The project's Python and packages are chosen for all the versions together.
  if (options.target.python_project) manager.choose(requests);
  for (const TorchRequest& request : requests) append(choices, manager.choose({request}));
  for (const ResolvedTorch& choice : choices) {
    if (options.compare.empty() && !options.sampling.across_sources && choice.gap.empty())
      require_one_source(choices.front(), choice);
  }
  return choices;
}

void export_samples(const std::vector<BenchmarkRun>& benchmark_runs, const fs::path& folder,
                    const Terminal& terminal) {
  static const Pattern unsafe_in_a_name(R"([^\w.+-]+)");
  for (const auto& [label, document] : to_google_benchmark(benchmark_runs)) {
    const fs::path file = folder / (unsafe_in_a_name.replace_in(label, "_") + ".json");
    write_file(file, dump_document(document));
    terminal.print(printable("Samples: " + file.string()) + "\n");
  }
}

struct Measured {
  std::vector<BenchmarkRun> benchmark_runs;
  std::vector<Measurement> history;  // This holds every series that these runs added to.
  Acceptances acceptances;
  Strings problems;
};

void store_newest(Runner& runner, Measured& measured) {
  BenchmarkRun& benchmark_run = measured.benchmark_runs.back();
  try {
    BenchmarkStore benchmarks(runner.store());
    const Strings series = benchmarks.add(runner.run_id(), benchmark_run);
    // A comparison of two sides has its own verdict, so it needs no history.
    if (benchmark_run.sides.size() > 1) return;
    const std::vector<Measurement> all =
        benchmarks.measurements(benchmark_run.sides.front().key.case_name);
    for (const Measurement& each : all) {
      if (contains(series, each.series)) measured.history.push_back(each);
    }
    if (!all.empty() && contains(series, all.back().series) && starts_new_series(all)) {
      benchmark_run.notes.emplace_back(
          "This begins a new history: the source, its settings or the machine have changed.");
    }
    measured.acceptances = benchmarks.acceptances();
  } catch (const Error& problem) {  // The results can still be printed and exported.
    add_once(measured.problems, problem.what());
  }
}

Measured measure(const BenchOptions& options) {
  Pairing pairing = pairing_of(options);
  const std::vector<Case> cases = cases_of(options.target, pairing.ranks);
  const std::vector<TorchRequest> requests = parse_requests(
      options.target.torch.empty() ? Strings{split(config::kDefaultTorch, ',').back()}
                                   : options.target.torch);
  EnvironmentSettings environments = environment_settings_of(options.target);
  Sampling sampling = sampling_of(options.sampling);
  sampling.min_rounds = options.rounds;
  sampling.fresh = options.fresh;
  sampling.profiles = true;
  pair_up(cases, std::vector<PreparedEnvironment>(1), pairing);  // This refuses an unknown variant.
  require_writable(options.json);
  if (!options.export_folder.empty()) require_writable(fs::path(options.export_folder) / "any");
  const GpuSet gpus = options.gpus.empty() ? GpuSet() : local_gpus(environments);
  environments.only_for_gpus = !options.gpus.empty();
  if (environments.only_for_gpus) pairing.gpus = environments.gpus = share(gpus);
  const bool lacks_gpus =
      environments.only_for_gpus && std::ranges::min(pairing.ranks) > gpus.count();

  ProgressReporter progress;
  for (const std::string& warning : warnings_about(cases)) progress.note(warning);
  LocalRunner local(
      progress, environments,
      {.executor = {.timeout = options.target.timeout, .passed_on = environments.passed_on}});
  const std::vector<ResolvedTorch> choices =
      lacks_gpus ? unresolved_columns(requests)
                 : choices_for(options, requests, local.environments);
  std::vector<PreparedEnvironment> torches;
  torches.reserve(choices.size());
  for (const ResolvedTorch& choice : choices)
    torches.push_back(lacks_gpus ? PreparedEnvironment{.label = choice.label}
                                 : local.environments.prepare(choice));
  const std::vector<std::vector<Cell>> pairs = pair_up(cases, torches, pairing);
  sampling.rules.alpha /= static_cast<double>(pairs.size());

  Measured measured;
  for (const std::vector<Cell>& cells : pairs) {
    try {
      measured.benchmark_runs.push_back(sample(cells, sampling, local.runner, progress));
    } catch (const Error& problem) {
      measured.problems.emplace_back(problem.what());
      break;
    }
    store_newest(local.runner, measured);
  }
  return measured;
}

int run_bench(const Project& project, BenchOptions options) {
  Strings keys = fill_in_targets(project, options.target);
  if (options.target.torch.empty() && !project.torch.empty()) {
    options.target.torch = {project.torch.back()};
    keys.emplace_back("torch");
  }
  print_used_keys(project, keys);
  const Measured measured = measure(options);
  const std::vector<Trend> trends = trends_in(measured.history, measured.acceptances);
  const bool is_up = std::ranges::any_of(trends, &Trend::is_up);

  const Terminal terminal({options.json});
  const Style style = terminal.style();
  std::string text;
  for (const BenchmarkRun& benchmark_run : measured.benchmark_runs)
    text += "\n" + render_benchmark_run(benchmark_run, style);
  text += render_trends(trends, style);
  if (is_up) text += "\nTo make a shift the new baseline: torchrepro history NAME --accept\n";
  const bool is_alone =
      !measured.benchmark_runs.empty() && measured.benchmark_runs.front().sides.size() == 1;
  if (is_alone && !measured.benchmark_runs.front().comparisons.empty() &&
      std::ranges::all_of(trends, &Trend::is_too_short))
    text += "\nThere is no baseline yet.\n";
  terminal.print(text);

  if (!options.json.empty()) {
    Json document = benchmark_runs_to_json(measured.benchmark_runs);
    document["trends"] = trends_to_json(trends);
    write_json(options.json, document);
  }
  if (!options.export_folder.empty())
    export_samples(measured.benchmark_runs, options.export_folder, terminal);
  if (!measured.problems.empty()) throw Error(join(measured.problems, "\n"));
  const int status = exit_status(measured.benchmark_runs);
  return status == 0 && is_up ? kExitRed : status;
}

}  // namespace

void add_bench_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<BenchOptions>();
  CLI::App& command = *app.add_subcommand(
      "bench",
      "Compare the time and memory of two versions or two variants, or track one over time");
  command.add_option("target", options.target.targets, std::string(kTargetHelp) + kWithoutATarget)
      ->type_name("");
  add_groups(command, options.target.groups, "`default`, or `all` if a target is given");
  add_list(command, "--torch", options.target.torch,
           "Torch versions to compare with the first one listed; a single version is compared with "
           "its history (default: " +
               split(config::kDefaultTorch, ',').back() + "). " + kTorchHelp);
  CLI::Option* compare = add_list(command, "--compare", options.compare,
                                  "Variants to compare with the first one listed, on each torch");
  add_text(command, "--variant", "NAME", options.variant,
           "The case's variant to measure (default: fixed, or else the first)")
      ->excludes(compare);
  CLI::Option* ranks = add_list(command, "--ranks", options.ranks,
                                "Numbers of ranks to run on the CPU (default: each case's lowest "
                                "that every version supports)");
  add_list(command, "--gpus", options.gpus, "Numbers of GPUs to run on, with one rank per GPU")
      ->excludes(ranks);
  add_sampling_options(command, options.sampling);
  add_number(
      command, "--rounds", options.rounds, 1, 10'000,
      "Measure at least N rounds, for a narrower confidence interval, unless --budget ends first");
  add_fresh(command, options.fresh);
  add_target_options(command, invocation, options.target);
  add_json(command, options.json);
  add_text(command, "--export", "FOLDER", options.export_folder,
           "Write each version's or variant's samples here, as Google Benchmark JSON");
  add_examples(command, {"bench train.py --torch 2.10,2.14",
                         "bench partition_kwargs --torch 2.7 --compare broken,fixed",
                         "bench --torch nightly:latest"});
  set_project_action(command, invocation, options, run_bench);
}

}  // namespace torchrepro::cli
