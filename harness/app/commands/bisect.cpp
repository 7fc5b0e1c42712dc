#include <fmt/format.h>

#include "bisect/bisection.hpp"
#include "commands/commands.hpp"
#include "envs/parse_request.hpp"
#include "host/locations.hpp"
#include "host/machine.hpp"
#include "reporters/bisect_report.hpp"
#include "reporters/progress.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

TorchRequest end_of(const char* flag, const std::string& text) {
  const std::vector<TorchRequest> requests = parse_requests({text});
  if (requests.size() != 1 || requests.front().is_range()) {
    throw UsageError(fmt::format("{} takes one version or path, not \"{}\"", flag, text));
  }
  return requests.front();
}

std::string measure_of(const BisectOptions& options) {
  Strings known = {"auto", "any", "none"};
  for (const Measure& each : measures()) known.emplace_back(each.name);
  if (!contains(known, options.measure)) {
    throw UsageError(fmt::format(R"(--measure: there is no measure "{}"{})", options.measure,
                                 suggestion(options.measure, known)));
  }
  if (options.match && options.measure != "auto" && options.measure != "none")
    throw UsageError("--match looks for a failure and --measure for a cost; give one of them");
  return options.measure;
}

BisectSettings settings_of(const BisectOptions& options) {
  const std::map<std::string, ValueSource> sources = {{"auto", ValueSource::kAuto},
                                                      {"records", ValueSource::kRecords},
                                                      {"stdout", ValueSource::kOutput},
                                                      {"none", ValueSource::kNone}};
  const Tolerance tolerance = {
      .relative = within("--rtol", options.rtol.value_or(Tolerance().relative), 0, 1e9),
      .absolute = within("--atol", options.atol.value_or(Tolerance().absolute), 0, 1e30)};
  BisectSettings settings{
      .good = end_of("--good", options.good),
      .bad = end_of("--bad", options.bad),
      .criterion = {.match = match_of(options),
                    .values = sources.at(options.value),
                    .tolerance = tolerance,
                    .repeat = options.repeat},
      .retry_policy = {.repeat = options.repeat,
                       .confidence = within("--confidence",
                                            options.confidence.value_or(RetryPolicy().confidence),
                                            0.5, 0.99999)},
      .measure = measure_of(options),
      .sampling = sampling_of(options.sampling),
      .across_sources = options.across_sources,
      .nightlies = options.nightlies || !options.index_url.empty(),
      .confirms = !options.no_confirm,
      .repository =
          fs::is_directory(options.repo) ? absolute_path(options.repo).string() : options.repo};
  if (!options.torch.empty()) settings.limits = parse_requests(options.torch);
  // Whoever can reach PyTorch's index can reach its repository; another index may mean no network.
  if (options.repo.empty() && options.index_url.empty()) settings.repository = kPyTorchRepository;
  return settings;
}

Strings rank_and_variant(const BisectOptions& options) {
  Strings words;
  if (options.ranks != 0) append(words, {"--ranks", std::to_string(options.ranks)});
  if (options.gpus != 0) append(words, {"--gpus", std::to_string(options.gpus)});
  if (!options.variant.empty()) append(words, {"--variant", options.variant});
  return words;
}

// With every option that can change the answer.
std::string repeating_command(const BisectOptions& options) {
  Strings own = {"--good", options.good, "--bad", options.bad};
  append(own, rank_and_variant(options));
  if (options.value != "auto") append(own, {"--value", options.value});
  for (const auto& [flag, number] : {std::pair("--rtol", options.rtol),
                                     {"--atol", options.atol},
                                     {"--confidence", options.confidence},
                                     {"--budget", options.sampling.budget},
                                     {"--round-seconds", options.sampling.round_seconds},
                                     {"--tolerance", options.sampling.tolerance}}) {
    if (number) append(own, {flag, fmt::format("{}", *number)});
  }
  if (options.measure != "auto") append(own, {"--measure", options.measure});
  for (const std::string& name : options.sampling.only) append(own, {"--only", name});
  if (options.across_sources) own.emplace_back("--across-sources");
  if (options.repeat != 0) append(own, {"--repeat", std::to_string(options.repeat)});
  if (options.nightlies) own.emplace_back("--nightlies");
  if (options.no_confirm) own.emplace_back("--no-confirm");
  return command_line("bisect", options, own);
}

NextSteps next_steps(const BisectOptions& options, const BisectResult& result,
                     const Selection& selection) {
  TargetOptions same = static_cast<const TargetOptions&>(options);
  same.match.reset();
  if (same.torch.empty()) same.torch = {"all"};
  Strings own = rank_and_variant(options);
  if (options.variant.empty() && !selection.variants.empty())
    append(own, {"--variant", selection.variants.front()});
  NextSteps steps{.repeat = repeating_command(options), .sweep = command_line("run", same, own)};
  if (!result.pattern.empty()) {
    same.match = result.pattern;
    same.torch = {"PYTHON"};
    same.index_url.clear();
    own.emplace_back("--git-bisect");
    if (result.seeks_fix) own.emplace_back("--find-fix");
    steps.git_step = command_line("run", same, own);
  }
  return steps;
}

}  // namespace

int bisect(const BisectOptions& options) {
  if (options.targets.empty() && !options.command)
    throw UsageError("name a script, a case, or -- COMMAND to bisect");
  Selection selection;
  if (options.ranks + options.gpus != 0) selection.ranks = {options.ranks + options.gpus};
  if (!options.variant.empty()) selection.variants = {options.variant};
  const std::vector<Case> target = cases_of(options, selection.ranks);
  selection = one_cell_of(target, selection);
  const BisectSettings settings = settings_of(options);
  EnvironmentSettings supply = supply_of(options);
  if (!options.json.empty() && options.json == options.report)
    throw UsageError("--json and --report name the same file");
  require_writable(options.json);
  require_writable(options.report);
  const GpuSet gpus = options.gpus == 0 ? GpuSet() : gpus_for(supply);
  if (const std::string shortage = gpus.shortage(options.gpus); !shortage.empty())
    throw Error("the bisection " + shortage);
  supply.only_for_gpus = options.gpus != 0;
  if (supply.only_for_gpus) selection.gpus = supply.gpus = &gpus;

  std::optional<Progress> progress(std::in_place);
  note_what_is_left_out(target, *progress);
  EnvironmentManager manager(Cache(cache_folder()), *progress, supply);
  Runner runner(manager, *progress,
                {.executor = {.timeout = options.timeout,
                              .passed_on = supply.passed_on,
                              .keeps_output = true},
                 .cores = usable_cores(),
                 .gpus = gpus.count(),
                 .fresh = true});
  const fs::path folder = results_folder() / "bisections";
  Journal journal(folder, search_key(repeating_command(options), target.front()), options.restart);
  BisectResult result;
  try {
    result = bisect_target({.target = &target,
                            .selection = selection,
                            .manager = &manager,
                            .runner = &runner,
                            .journal = &journal,
                            .status = &*progress,
                            .prefetches = !options.no_prefetch},
                           settings);
    throw_if_interrupted();
  } catch (const std::exception&) {
    if (interrupting_signal() != 0) throw Error("interrupted; the same command resumes the search");
    journal.discard();
    throw;
  }
  journal.discard();
  progress.reset();

  const NextSteps steps = next_steps(options, result, selection);
  const fs::path kept = folder / std::to_string(runner.run_id());
  const std::string markdown = render_markdown(result, steps, target.front());
  const fs::path report =
      options.report.empty() || options.report == "-" ? kept.string() + ".md" : options.report;
  const std::string json =
      dump_document(bisect_result_to_json(result, steps, absolute_path(report)));
  write_file(kept.string() + ".md", markdown);
  write_file(kept.string() + ".json", json);
  if (!options.report.empty()) deliver(options.report, markdown);
  if (!options.json.empty()) deliver(options.json, json);
  const bool output_is_taken = options.json == "-" || options.report == "-";
  print_for_people(
      render_bisect_result(result, steps, report, Style::of(output_is_taken ? stderr : stdout)),
      output_is_taken);
  return result.exit_status();
}

}  // namespace torchrepro::cli
