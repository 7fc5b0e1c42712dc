// `torchrepro bisect` finds the torch version at which a target changed.

#include <fmt/format.h>

#include <map>
#include <utility>

#include "bisect/bisection.hpp"
#include "commands/bisect_command.hpp"
#include "commands/flags.hpp"
#include "envs/parse_request.hpp"
#include "host/machine.hpp"
#include "options/project_defaults.hpp"
#include "options/python_project_options.hpp"
#include "options/values.hpp"
#include "reporters/bisect_phrases.hpp"
#include "reporters/bisect_report.hpp"
#include "reporters/progress_reporter.hpp"
#include "util/interrupt.hpp"

namespace torchrepro::cli {
namespace {

std::string measure_of(const BisectOptions& options) {
  Strings known = {"auto", "any", "none"};
  for (const Measure& each : measures()) {
    if (each.is_judged) known.emplace_back(each.name);
  }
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
  BisectSettings settings{
      .good = one_torch_of("--good", options.good),
      .bad = one_torch_of("--bad", options.bad),
      .criterion = {.match = match_of(options.match),
                    .values = sources.at(options.value),
                    .tolerance = tolerance_of(options.rtol, options.atol),
                    .repeat = options.repeat,
                    .may_measure = options.measure != "none" && !options.match,
                    .names_a_test = !options.test.empty(),
                    .good_fails = options.good_fails},
      .retry_policy = {.repeat = options.repeat,
                       .confidence = within("--confidence",
                                            options.confidence.value_or(RetryPolicy().confidence),
                                            0.5, 0.99999)},
      .measure = measure_of(options),
      .sampling = sampling_of(options.sampling),
      .across_sources = options.sampling.across_sources,
      .nightlies = options.nightlies || !options.target.index_url.empty(),
      .confirms = !options.no_confirm,
      .repository = options.proof.repo,
      .proof = proof_settings_of(options.proof)};
  if (!settings.proof.clone.empty()) settings.repository = settings.proof.clone;
  if (!options.target.torch.empty()) settings.limits = parse_requests(options.target.torch);
  // Whoever can reach PyTorch's index can reach its repository; another index may mean no network.
  if (options.proof.repo.empty() && options.target.index_url.empty())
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

// Returns the command line that repeats the bisection, with every option that affects its answer.
std::string repeating_command(const BisectOptions& options) {
  Strings own = {"--good", options.good, "--bad", options.bad};
  append(own, rank_and_variant(options));
  if (!options.test.empty()) append(own, {"--test", options.test});
  if (options.good_fails) own.emplace_back("--good-fails");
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
  if (options.sampling.time != "auto") append(own, {"--time", options.sampling.time});
  if (options.sampling.across_sources) own.emplace_back("--across-sources");
  if (options.repeat != 0) append(own, {"--repeat", std::to_string(options.repeat)});
  if (options.nightlies) own.emplace_back("--nightlies");
  if (options.fresh) own.emplace_back("--fresh");
  if (options.no_confirm) own.emplace_back("--no-confirm");
  return command_line("bisect", options.target, own, options.match);
}

NextSteps next_steps(const BisectOptions& options, const BisectResult& result,
                     const BisectContext& context) {
  const Selection& selection = context.selection;
  TargetOptions same = options.target;
  if (same.torch.empty()) same.torch = {"all"};
  Strings own = rank_and_variant(options);
  if (options.variant.empty() && !selection.variants.empty())
    append(own, {"--variant", selection.variants.front()});
  NextSteps steps{.repeat = repeating_command(options), .sweep = command_line("run", same, own)};
  // `run --git-bisect` calls a commit good only if it passes.
  if (!result.pattern.empty() && !has_changed_its_failure(result)) {
    same.torch = {"PYTHON"};
    same.index_url.clear();
    own.emplace_back("--git-bisect");
    if (result.seeks_fix) own.emplace_back("--find-fix");
    steps.git_step = command_line("run", same, own, result.pattern);
  }
  if (result.boundary && !result.boundary->cause.proof &&
      context.target->front().language != Language::kCpp) {
    const Result& bad = result.boundary->first_bad.result;
    if (result.is_value || (bad.judgement.failure && is_about_numbers(*bad.judgement.failure))) {
      steps.diff = diff_command(options.target, result.boundary->last_good.result, bad,
                                options.ranks != 0, result.test);
    }
  }
  return steps;
}

// Stores both reports in the results folder, writes any requested copies, and prints the answer.
void report_bisection(const BisectOptions& options, const BisectResult& result,
                      const BisectContext& context) {
  const NextSteps steps = next_steps(options, result, context);
  const fs::path kept = results_folder() / "bisections" / std::to_string(context.runner->run_id());
  const std::string markdown = render_markdown(result, steps, context.target->front());
  const fs::path report =
      options.report.empty() || options.report == "-" ? kept.string() + ".md" : options.report;
  Json document = bisect_result_to_json(result, steps, absolute_path(report));
  document.update(options.more_json);
  const std::string json = dump_document(document);
  write_file(kept.string() + ".md", markdown);
  write_file(kept.string() + ".json", json);
  if (!options.report.empty()) write_output(options.report, markdown);
  if (!options.json.empty()) write_output(options.json, json);
  const Terminal terminal({options.json, options.report});
  terminal.print(render_bisect_result(result, steps, report, terminal.style()));
}

}  // namespace

int run_bisect(const Project& project, BisectOptions options) {
  resolve_case_names(project, options.target.targets);
  if (options.target.targets.empty() && !options.target.command)
    throw UsageError("name a script, a case, or -- COMMAND to bisect");
  Selection selection;
  if (options.ranks + options.gpus != 0) selection.ranks = {options.ranks + options.gpus};
  if (!options.variant.empty()) selection.variants = {options.variant};
  choose_python_project(options.target, !project.is_ignored);
  std::vector<Case> target = cases_of(options.target, selection.ranks);
  for (Case& each : target) {
    if (!options.test.empty() && (each.traits.has_manifest || each.language == Language::kCpp))
      throw UsageError("--test is for a script or a command that runs pytest or unittest");
    if (options.adjust) options.adjust(each);
    each.tests.runs_all = !each.traits.has_manifest;
    if (!options.test.empty()) each.tests.only = {options.test};
  }
  selection = one_cell_of(target, selection);
  BisectSettings settings = bisect_settings_of(options);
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
  if (environments.project) local.environments.choose({settings.good, settings.bad});
  Journal journal(results_folder() / "bisections",
                  search_key(repeating_command(options), target.front()), options.restart);
  settings.patch_file =
      results_folder() / "bisections" / std::to_string(local.runner.run_id()) / "revert.patch";
  const BisectContext context{.target = &target,
                              .selection = selection,
                              .manager = &local.environments,
                              .runner = &local.runner,
                              .journal = &journal,
                              .status = &progress,
                              .prefetches = !options.no_prefetch,
                              .forks_repeats = !options.fresh};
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

void add_rank_options(CLI::App& command, BisectOptions& options) {
  CLI::Option* ranks = add_number(command, "--ranks", options.ranks, 1, kMaxRanks,
                                  "Start this many ranks, as torchrun would");
  add_number(command, "--gpus", options.gpus, 1, kMaxRanks,
             "Start this many ranks on CUDA, with one rank per GPU")
      ->excludes(ranks);
}

void add_bisect_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<BisectOptions>();
  CLI::App& command = *app.add_subcommand(
      "bisect",
      "Find the torch version at which a target broke, slowed or was fixed, and what changed");
  command.add_option("target", options.target.targets, kTargetHelp)->type_name("");
  add_text(
      command, "--good", "VERSION", options.good,
      "A version on which the target passes; if it is newer than --bad, the search finds a fix")
      ->required();
  add_text(command, "--bad", "VERSION", options.bad, "A version on which the target fails")
      ->required();
  command.add_flag("--good-fails", options.good_fails,
                   "Count the failure on --good as good, to find where it became that on --bad");
  add_list(command, "--torch", options.target.torch,
           "Try only these versions between --good and --bad (default: every release). " +
               std::string(kTorchHelp));
  add_rank_options(command, options);
  add_text(command, "--variant", "NAME", options.variant,
           "The case's variant to bisect (default: broken)");
  add_text(
      command, "--test", "ID", options.test,
      "Run and follow only this test of pytest or unittest (default: the first that --bad fails)");
  add_optional(command, "--match", options.match,
               "A pattern for the failure to look for (default: the failure on --bad)")
      ->type_name("REGEX");
  add_text(command, "--value", "WHAT", options.value,
           "The values to compare if --good and --bad both pass: records (of torchrepro.record), "
           "stdout, none, or auto (the default)")
      ->check(CLI::IsMember({"auto", "records", "stdout", "none"}).description(""));
  add_tolerance(command, options.rtol, options.atol);
  add_text(command, "--measure", "WHAT", options.measure,
           "The cost to compare if --good and --bad both pass: time, memory, another measure that "
           "`bench` prints, any, none, or auto (the default: any, if nothing else differs)");
  add_sampling_options(command, options.sampling);
  add_number(
      command, "--repeat", options.repeat, 1, 10'000,
      "Number of passes needed to call a version good (default: as many as --confidence needs)");
  add_optional(command, "--confidence", options.confidence,
               "Confidence to reach if the failure is flaky (default: 0.99)")
      ->type_name("P");
  command.add_flag("--nightlies", options.nightlies,
                   "Continue the search in the nightly builds; --index-url implies it");
  add_proof_options(command, options.proof);
  add_target_options(command, invocation, options.target);
  add_json(command, options.json);
  add_text(command, "--report", "FILE", options.report,
           "Write the Markdown report to this file; - is standard output");
  command.add_flag("--no-confirm", options.no_confirm,
                   "Do not test the boundary again with the same source and Python on both sides");
  command.add_flag("--fresh", options.fresh, "Start every probe as a new process; fork no repeats");
  command.add_flag("--no-prefetch", options.no_prefetch,
                   "Do not install other versions while the target runs");
  command.add_flag("--restart", options.restart, "Do not resume an interrupted search");
  add_examples(command, {"bisect repro.py --good 2.6 --bad 2.14",
                         "bisect repro.py --good 2.14 --bad nightly:latest --ranks 2",
                         "bisect --good 2.6 --bad 2.14 --test tests/test_x.py::test_y -- pytest"});
  set_project_action(command, invocation, options, run_bisect);
}

}  // namespace torchrepro::cli
