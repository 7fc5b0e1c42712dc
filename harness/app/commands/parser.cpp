#include "commands/parser.hpp"

#include <iostream>

#include "commands/parser_parts.hpp"
#include "config.hpp"
#include "types/case.hpp"
#include "types/result.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

void add_sampling_options(CLI::App& command, SamplingOptions& options, bool& across_sources) {
  add_list(command, "--only", options.only, "Take this benchmark alone; may be repeated")
      ->type_name("NAME");
  add_optional(command, "--budget", options.budget,
               "For one comparison (default: 60, or as long as 10 rounds take)")
      ->type_name("SECONDS");
  add_optional(command, "--round-seconds", options.round_seconds,
               "Of steps in each process; more shows rare stalls and slow leaks (default: 0.3)")
      ->type_name("SECONDS");
  add_optional(command, "--tolerance", options.tolerance,
               "A change of a step's time that counts as none (default: 3)")
      ->transform(
          [](const std::string& text) { return text.substr(0, text.find_last_not_of("% ") + 1); })
      ->type_name("PERCENT");
  command.add_flag("--across-sources", across_sources,
                   "Compare builds from different sources, such as conda-forge's and pip's");
}

void add_bisect(CLI::App& app, BisectOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "bisect",
      "Find the torch version at which a target broke, slowed or was fixed, and what changed");
  command.add_option("target", options.targets, kTargetHelp)->type_name("");
  command
      .add_option("--good", options.good,
                  "A version on which it passes; the newer one to find a fix")
      ->required()
      ->type_name("VERSION");
  command.add_option("--bad", options.bad, "A version on which it fails")
      ->required()
      ->type_name("VERSION");
  add_list(command, "--torch", options.torch,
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
  add_sampling_options(command, options.sampling, options.across_sources);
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
  add_target_options(command, options);
  command.add_option("--report", options.report, "Write the Markdown here; - is standard output")
      ->type_name("FILE");
  command.add_flag("--no-confirm", options.no_confirm,
                   "Do not try the boundary again on one source and Python");
  command.add_flag("--no-prefetch", options.no_prefetch, "Do not install while a probe runs");
  command.add_flag("--restart", options.restart, "Do not resume an interrupted search");
  add_examples(command, {"bisect repro.py --good 2.6 --bad 2.14",
                         "bisect repro.py --good 2.14 --bad nightly:latest --ranks 2",
                         "bisect --good 2.6 --bad 2.14 --with pytest -- pytest tests/test_x.py"});
  act_in_project(command, options, bisect, action);
}

void add_bench(CLI::App& app, BenchOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "bench", "Compare the time and memory of two versions or two variants, or track one");
  command.add_option("target", options.targets, std::string(kTargetHelp) + kWithoutATarget)
      ->type_name("");
  add_groups(command, options.groups, "default, or all of a target");
  add_list(command, "--torch", options.torch,
           "Each later one against the first; one alone is held against its history (default: " +
               split(config::kDefaultTorch, ',').back() + "). " + kTorchHelp);
  CLI::Option* compare = add_list(command, "--compare", options.compare,
                                  "Variants: each later one against the first, on each torch");
  command.add_option("--variant", options.variant, "Of a case (default: fixed, or the first)")
      ->type_name("NAME")
      ->excludes(compare);
  CLI::Option* ranks =
      add_list(command, "--ranks", options.ranks, "CPU rank counts (default: a case's fewest)");
  add_list(command, "--gpus", options.gpus, "Or GPU counts, on CUDA")->excludes(ranks);
  add_sampling_options(command, options.sampling, options.across_sources);
  command
      .add_option("--rounds", options.rounds, "Take at least this many, for a narrower interval")
      ->check(CLI::Range(1, 10'000).description(""))
      ->type_name("N");
  command.add_flag("--fresh", options.fresh, "Start every rank as a new process, and fork none");
  add_target_options(command, options);
  command
      .add_option("--export", options.export_folder, "Write Google Benchmark's JSON for each side")
      ->type_name("FOLDER");
  add_examples(command, {"bench train.py --torch 2.10,2.14",
                         "bench partition_kwargs --torch 2.7 --compare broken,fixed",
                         "bench --torch nightly:latest"});
  act_in_project(command, options, bench, action);
}

struct EnvOptions {
  Strings names;
  std::string index_url;
  std::string cuda;
  double days = 30;
};

void add_env(CLI::App& app, EnvOptions& options, Action& action) {
  CLI::App& env = *app.add_subcommand("env", "Manage the installed torch environments");
  env.require_subcommand(0, 1);
  env.callback([&] {
    if (!action) action = env_list;
  });
  add_examples(env, {"env install 2.10,2.14", "env list", "env prune"});
  add_examples(*env.add_subcommand("list", "List them"), {"env list"});

  CLI::App& install = *env.add_subcommand("install", "Install versions ahead of a run");
  install.add_option("versions", options.names, kTorchHelp)->type_name("");
  add_index_url(install, options.index_url);
  add_cuda(install, options.cuda, "CUDA builds, for a driver that has this version of CUDA");
  add_examples(install, {"env install 2.10,2.14", "env install all --cuda 12.8"});
  install.callback([&, project = add_project(install)] {
    if (options.names.empty()) options.names = default_torch(project());
    action = [&] { return env_install(options.names, options.index_url, options.cuda); };
  });

  CLI::App& remove = *env.add_subcommand("remove", "Remove environments and their builds");
  remove.add_option("names", options.names, "Ids from `env list`, or 2.8, 2.8.0, pip:2.8")
      ->type_name("")
      ->required();
  add_examples(remove, {"env remove 2.8 pip:2.11.0"});
  remove.callback([&] { action = [&] { return env_remove(options.names); }; });

  CLI::App& prune = *env.add_subcommand("prune", "Remove what is unfinished or has not been used");
  prune.add_option("--days", options.days, "Unused for this long (default: 30)")
      ->check(CLI::Range(0, 100'000).description(""))
      ->type_name("N");
  add_examples(prune, {"env prune --days 7"});
  prune.callback([&] { action = [&] { return env_prune(options.days); }; });
}

}  // namespace

int parse_and_act(int argc, char** argv) {
  CLI::App app(
      "Reproduces PyTorch failures on real torch versions, proves their fixes, tracks "
      "performance, and bisects upgrades.",
      "torchrepro");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", std::string("torchrepro ") + config::kVersion,
                       "Print the version");
  add_examples(app, {"run", "upgrade --from 2.7 --to 2.14", "bisect repro.py --good 2.6 --bad 2.14",
                     "report --html site"});
  Action action;
  RunOptions run_options;
  BisectOptions bisect_options;
  BenchOptions bench_options;
  HistoryOptions history_options;
  ListOptions list_options;
  MatchOptions match_options;
  UpgradeOptions upgrade_options;
  NewOptions new_options;
  ShowOptions show_options;
  EnvOptions env_options;
  MergeOptions merge_options;
  DoctorOptions doctor_options;
  ReportOptions report_options;
  std::string resource_file = "-";
  std::string schema_name;
  add_run(app, run_options, action);
  add_upgrade(app, upgrade_options, action);
  add_match(app, match_options, action);
  add_bisect(app, bisect_options, action);
  add_bench(app, bench_options, action);
  add_report(app, report_options, action);
  add_history(app, history_options, action);
  add_list_command(app, list_options, action);
  add_show(app, show_options, action);
  add_new(app, new_options, action);
  add_env(app, env_options, action);
  add_merge(app, merge_options, action);
  add_doctor(app, doctor_options, action);
  add_resources(app, resource_file, action);
  add_schema(app, schema_name, action);
  Strings commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  if (argc > 1 && argv[1][0] != '-' && !contains(commands, argv[1])) {
    throw UsageError(std::string("there is no command \"") + argv[1] + "\"" +
                     suggestion(argv[1], commands));
  }
  const Strings words(argv, argv + argc);
  run_options.arguments.assign(words.begin() + 1, words.end());
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end() && contains(Strings{"run", "upgrade", "bisect", "bench"}, words[1])) {
    run_options.command = upgrade_options.command = bisect_options.command = bench_options.command =
        Strings(dashes + 1, words.end());
    argc = static_cast<int>(dashes - words.begin());
  }
  if (dashes != words.end() && words[1] == "history") {
    history_options.target = shell_words({dashes + 1, words.end()});
    argc = static_cast<int>(dashes - words.begin());
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& problem) {
    if (app.exit(problem) == 0) return 0;
    throw UsageError("");
  }
  if (action) return action();
  std::cerr << app.help();
  return kExitUsage;
}

}  // namespace torchrepro::cli
