// `torchrepro bisect` finds the torch version at which a target changed.

#include <fmt/format.h>

#include <map>
#include <utility>

#include "bisect/bisection.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "envs/parse_request.hpp"
#include "host/machine.hpp"
#include "options/project_defaults.hpp"
#include "options/values.hpp"
#include "reporters/bisect_report.hpp"

namespace torchrepro::cli {
namespace {

struct BisectOptions {
  TargetOptions target;
  std::string good;
  std::string bad;
  int ranks = 0;
  int gpus = 0;
  std::string variant;
  std::string value = "auto";
  std::optional<double> rtol;
  std::optional<double> atol;
  int repeat = 0;
  std::optional<double> confidence;
  bool nightlies = false;
  std::string repo;
  bool no_confirm = false;
  bool no_prefetch = false;
  bool restart = false;
  std::string report;
  std::string measure = "auto";
  SamplingOptions sampling;

  std::optional<std::string> match;
  std::string json;
};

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

BisectSettings bisect_settings_of(const BisectOptions& options) {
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
      .criterion = {.match = match_of(options.match),
                    .values = sources.at(options.value),
                    .tolerance = tolerance,
                    .repeat = options.repeat},
      .retry_policy = {.repeat = options.repeat,
                       .confidence = within("--confidence",
                                            options.confidence.value_or(RetryPolicy().confidence),
                                            0.5, 0.99999)},
      .measure = measure_of(options),
      .sampling = sampling_of(options.sampling),
      .across_sources = options.sampling.across_sources,
      .nightlies = options.nightlies || !options.target.index_url.empty(),
      .confirms = !options.no_confirm,
      .repository =
          fs::is_directory(options.repo) ? absolute_path(options.repo).string() : options.repo};
  if (!options.target.torch.empty()) settings.limits = parse_requests(options.target.torch);
  // Whoever can reach PyTorch's index can reach its repository; another index may mean no network.
  if (options.repo.empty() && options.target.index_url.empty())
    settings.repository = kPyTorchRepository;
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
  if (options.sampling.across_sources) own.emplace_back("--across-sources");
  if (options.repeat != 0) append(own, {"--repeat", std::to_string(options.repeat)});
  if (options.nightlies) own.emplace_back("--nightlies");
  if (options.no_confirm) own.emplace_back("--no-confirm");
  return command_line("bisect", options.target, own, options.match);
}

NextSteps next_steps(const BisectOptions& options, const BisectResult& result,
                     const Selection& selection) {
  TargetOptions same = options.target;
  if (same.torch.empty()) same.torch = {"all"};
  Strings own = rank_and_variant(options);
  if (options.variant.empty() && !selection.variants.empty())
    append(own, {"--variant", selection.variants.front()});
  NextSteps steps{.repeat = repeating_command(options), .sweep = command_line("run", same, own)};
  if (!result.pattern.empty()) {
    same.torch = {"PYTHON"};
    same.index_url.clear();
    own.emplace_back("--git-bisect");
    if (result.seeks_fix) own.emplace_back("--find-fix");
    steps.git_step = command_line("run", same, own, result.pattern);
  }
  return steps;
}

// Keeps both reports in the results folder, writes those that were asked for, and prints the
// answer.
void report_bisection(const BisectOptions& options, const BisectResult& result,
                      const BisectContext& context) {
  const NextSteps steps = next_steps(options, result, context.selection);
  const fs::path kept = results_folder() / "bisections" / std::to_string(context.runner->run_id());
  const std::string markdown = render_markdown(result, steps, context.target->front());
  const fs::path report =
      options.report.empty() || options.report == "-" ? kept.string() + ".md" : options.report;
  const std::string json =
      dump_document(bisect_result_to_json(result, steps, absolute_path(report)));
  write_file(kept.string() + ".md", markdown);
  write_file(kept.string() + ".json", json);
  if (!options.report.empty()) deliver(options.report, markdown);
  if (!options.json.empty()) deliver(options.json, json);
  const Terminal terminal({options.json, options.report});
  terminal.print(render_bisect_result(result, steps, report, terminal.style()));
}

int run_bisect(const Project& project, BisectOptions options) {
  resolve_case_names(project, options.target.targets);
  if (options.target.targets.empty() && !options.target.command)
    throw UsageError("name a script, a case, or -- COMMAND to bisect");
  Selection selection;
  if (options.ranks + options.gpus != 0) selection.ranks = {options.ranks + options.gpus};
  if (!options.variant.empty()) selection.variants = {options.variant};
  const std::vector<Case> target = cases_of(options.target, selection.ranks);
  selection = one_cell_of(target, selection);
  const BisectSettings settings = bisect_settings_of(options);
  EnvironmentSettings environments = environment_settings_of(options.target);
  if (!options.json.empty() && options.json == options.report)
    throw UsageError("--json and --report name the same file");
  require_writable(options.json);
  require_writable(options.report);
  const GpuSet gpus = options.gpus == 0 ? GpuSet() : local_gpus(environments);
  if (const std::string shortage = gpus.shortage(options.gpus); !shortage.empty())
    throw Error("the bisection " + shortage);
  environments.only_for_gpus = options.gpus != 0;
  if (environments.only_for_gpus) selection.gpus = environments.gpus = share(gpus);

  ProgressReporter progress;
  for (const std::string& warning : warnings_about(target)) progress.note(warning);
  LocalRunner local(progress, environments,
                    {.executor = {.timeout = options.target.timeout,
                                  .passed_on = environments.passed_on,
                                  .keeps_output = true},
                     .cores = usable_cores(),
                     .gpus = gpus.count(),
                     .fresh = true});
  Journal journal(results_folder() / "bisections",
                  search_key(repeating_command(options), target.front()), options.restart);
  const BisectContext context{.target = &target,
                              .selection = selection,
                              .manager = &local.environments,
                              .runner = &local.runner,
                              .journal = &journal,
                              .status = &progress,
                              .prefetches = !options.no_prefetch};
  BisectResult result;
  try {
    result = bisect_target(context, settings);
    throw_if_interrupted();
  } catch (const std::exception&) {
    if (interrupting_signal() != 0) throw Error("interrupted; the same command resumes the search");
    journal.discard();
    throw;
  }
  journal.discard();
  progress.clear();
  report_bisection(options, result, context);
  return result.exit_status();
}

}  // namespace

void add_bisect_command(CLI::App& app, Call& call) {
  auto& options = call.make_options<BisectOptions>();
  CLI::App& command = *app.add_subcommand(
      "bisect",
      "Find the torch version at which a target broke, slowed or was fixed, and what changed");
  command.add_option("target", options.target.targets, kTargetHelp)->type_name("");
  command
      .add_option("--good", options.good,
                  "A version on which it passes; the newer one to find a fix")
      ->required()
      ->type_name("VERSION");
  command.add_option("--bad", options.bad, "A version on which it fails")
      ->required()
      ->type_name("VERSION");
  add_list(command, "--torch", options.target.torch,
           "Try only these in between (default: every release). " + std::string(kTorchHelp));
  CLI::Option* ranks =
      command.add_option("--ranks", options.ranks, "Start this many ranks, as torchrun would")
          ->check(CLI::Range(1, kMaxRanks).description(""))
          ->type_name("N");
  command.add_option("--gpus", options.gpus, "Or this many on CUDA, each with a GPU")
      ->check(CLI::Range(1, kMaxRanks).description(""))
      ->type_name("N")
      ->excludes(ranks);
  command.add_option("--variant", options.variant, "Of a case (default: broken)")
      ->type_name("NAME");
  add_optional(command, "--match", options.match,
               "The failure to look for (default: the bad end's)")
      ->type_name("REGEX");
  command
      .add_option("--value", options.value,
                  "What to compare if both ends pass: auto, records, stdout or none")
      ->check(CLI::IsMember({"auto", "records", "stdout", "none"}).description(""))
      ->type_name("WHAT");
  add_optional(command, "--rtol", options.rtol, "Relative tolerance of values (default: 1e-5)")
      ->type_name("X");
  add_optional(command, "--atol", options.atol, "Absolute tolerance of values (default: 1e-8)")
      ->type_name("X");
  command
      .add_option("--measure", options.measure,
                  "The cost to compare if both ends pass: auto, any, none, time, memory, or "
                  "another that bench prints")
      ->type_name("WHAT");
  add_sampling_options(command, options.sampling);
  command
      .add_option("--repeat", options.repeat,
                  "Passes that make a version good (default: as needed)")
      ->check(CLI::Range(1, 10'000).description(""))
      ->type_name("N");
  add_optional(command, "--confidence", options.confidence,
               "To reach with a flaky failure (default: 0.99)")
      ->type_name("P");
  command.add_flag("--nightlies", options.nightlies,
                   "Go on into the nightlies; --index-url implies it");
  command
      .add_option("--repo", options.repo,
                  "A clone or address of PyTorch, to find nightlies' commits on main")
      ->type_name("REPO");
  add_target_options(command, call, options.target);
  add_json(command, options.json);
  command.add_option("--report", options.report, "Write the Markdown here; - is standard output")
      ->type_name("FILE");
  command.add_flag("--no-confirm", options.no_confirm,
                   "Do not try the boundary again on one source and Python");
  command.add_flag("--no-prefetch", options.no_prefetch, "Do not install while a probe runs");
  command.add_flag("--restart", options.restart, "Do not resume an interrupted search");
  add_examples(command, {"bisect repro.py --good 2.6 --bad 2.14",
                         "bisect repro.py --good 2.14 --bad nightly:latest --ranks 2",
                         "bisect --good 2.6 --bad 2.14 --with pytest -- pytest tests/test_x.py"});
  act_in_project(command, call, options, run_bisect);
}

}  // namespace torchrepro::cli
