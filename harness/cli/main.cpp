// Parses the command line and turns exceptions into exit statuses.

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <limits>

#include "catalog/case.hpp"
#include "cli/commands.hpp"
#include "config.hpp"
#include "judge/result.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/parallel.hpp"

namespace torchrepro::cli {
namespace {

using Action = std::function<int()>;

constexpr const char* kTargetHelp =
    "A case of the catalogue, or a folder that holds a case or cases (default: the catalogue)";
constexpr const char* kTorchHelp =
    "Comma-separated: 2.8, 2.8.0, 2.8..2.13, all, conda:2.8, pip:2.11.0, or the path of an "
    "interpreter, venv, conda prefix, wheel or LibTorch";

// Takes one word each time, so that it does not swallow a target that follows.
CLI::Option* add_list(CLI::App& command, const char* name, Strings& values,
                      const std::string& help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name("LIST");
}

void add_run(CLI::App& app, RunOptions& options, Action& action) {
  CLI::App& command =
      *app.add_subcommand("run", "Run cases on torch versions and print the matrix");
  options.torch = {config::kDefaultTorch};
  options.jobs = usable_cores();
  command.add_option("target", options.targets, kTargetHelp)->type_name("");
  add_list(command, "--torch", options.torch,
           std::string(kTorchHelp) + " (default: " + config::kDefaultTorch + ")");
  add_list(command, "--ranks", options.ranks, "CPU rank counts (default: each case's own)");
  add_list(command, "--variant", options.variants, "Variants to run (default: all)");
  add_list(command, "--env", options.variables, "Pass a variable on to the cases; may be repeated")
      ->type_name("NAME[=VALUE]");
  command
      .add_option_function<double>(
          "--timeout", [&options](double seconds) { options.timeout = seconds; },
          "For one cell (default: each case's own)")
      ->type_name("SECONDS");
  command.add_option("-j,--jobs", options.jobs, "Ranks to run at once (default: the cores)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  command.add_flag("--require-checks", options.require_checks,
                   "Make it an error for a cell to pass without a check");
  command.add_option("--json", options.json, "Write JSON; - is standard output")->type_name("FILE");
  command.add_option("--junit", options.junit, "Write JUnit XML; - is standard output")
      ->type_name("FILE");
  command.callback([&] { action = [&] { return run(options); }; });
}

void add_list_command(CLI::App& app, ListOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand("list", "List cases and their variants");
  command.add_option("target", options.targets, kTargetHelp)->type_name("");
  command.add_option("--json", options.json, "Write JSON; - is standard output")->type_name("FILE");
  command.callback([&] { action = [&] { return list(options); }; });
}

void add_show(CLI::App& app, ShowOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "show", "Show a cell's failure, its logs and the command that repeats it");
  CLI::Option* cell =
      command.add_option("--cell", options.cell, "The number that run or show printed")
          ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
          ->type_name("N");
  command
      .add_option("target", options.target, "A case's name, or a folder that holds a case or cases")
      ->type_name("")
      ->excludes(cell);
  command.add_option("--variant", options.variant, "The variant")
      ->type_name("NAME")
      ->excludes(cell);
  command
      .add_option("--torch", options.torch, "2.8, 2.8.0, pip:2.8, a path or an environment's id")
      ->type_name("VERSION")
      ->excludes(cell);
  command.add_option("--ranks", options.ranks, "The rank count")
      ->check(CLI::Range(1, kMaxRanks).description(""))
      ->type_name("N")
      ->excludes(cell);
  command.add_option("--lines", options.lines, "Of each log; 0 is all of it (default: 60)")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->type_name("N");
  command.callback([&] { action = [&] { return show(options); }; });
}

struct EnvOptions {
  Strings names;
  double days = 30;
};

void add_env(CLI::App& app, EnvOptions& options, Action& action) {
  CLI::App& env = *app.add_subcommand("env", "Manage the installed torch environments");
  env.require_subcommand(0, 1);
  env.callback([&] {
    if (!action) action = env_list;
  });
  env.add_subcommand("list", "List them");

  CLI::App& install = *env.add_subcommand("install", "Install versions ahead of a run");
  install.add_option("versions", options.names, kTorchHelp)->type_name("");
  install.callback([&] {
    if (options.names.empty()) options.names = {config::kDefaultTorch};
    action = [&] { return env_install(options.names); };
  });

  CLI::App& remove = *env.add_subcommand("remove", "Remove environments and their builds");
  remove.add_option("names", options.names, "Ids from `env list`, or 2.8, 2.8.0, pip:2.8")
      ->type_name("")
      ->required();
  remove.callback([&] { action = [&] { return env_remove(options.names); }; });

  CLI::App& prune = *env.add_subcommand("prune", "Remove what is unfinished or has not been used");
  prune.add_option("--days", options.days, "Unused for this long (default: 30)")
      ->check(CLI::Range(0, 100'000).description(""))
      ->type_name("N");
  prune.callback([&] { action = [&] { return env_prune(options.days); }; });
}

int parse_and_act(int argc, char** argv) {
  CLI::App app(
      "Reproduces documented PyTorch failures on real torch versions, and proves their fixes.",
      "torchrepro");
  app.require_subcommand(0, 1);
  Action action;
  RunOptions run_options;
  ListOptions list_options;
  ShowOptions show_options;
  EnvOptions env_options;
  add_run(app, run_options, action);
  add_list_command(app, list_options, action);
  add_show(app, show_options, action);
  add_env(app, env_options, action);
  const Strings commands = {"run", "list", "show", "env"};
  if (argc > 1 && argv[1][0] != '-' && !contains(commands, argv[1])) {
    throw UsageError(std::string("there is no command \"") + argv[1] + "\"" +
                     suggestion(argv[1], commands));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : kExitUsage;
  }
  if (action) return action();
  std::cerr << app.help();
  return kExitUsage;
}

int complain(const std::exception& problem, int status) {
  std::cerr << "torchrepro: " << printable(problem.what()) << '\n';
  return status;
}

}  // namespace

}  // namespace torchrepro::cli

int main(int argc, char** argv) {
  int status = 0;
  try {
    torchrepro::watch_for_interrupts();
    status = torchrepro::cli::parse_and_act(argc, argv);
  } catch (const torchrepro::UsageError& problem) {
    status = torchrepro::cli::complain(problem, torchrepro::kExitUsage);
  } catch (const std::exception& problem) {
    status = torchrepro::cli::complain(problem, torchrepro::kExitError);
  }
  const int interrupt = torchrepro::interrupting_signal();
  return interrupt != 0 ? 128 + interrupt : status;
}
