#include "commands/flags.hpp"

namespace torchrepro::cli {

CLI::Option* add_text(CLI::App& command, const char* name, const char* placeholder,
                      std::string& value, const std::string& help) {
  return command.add_option(name, value, help)->type_name(placeholder);
}

CLI::Option* add_list(CLI::App& command, const char* name, Strings& values,
                      const std::string& help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name("LIST");
}

void add_examples(CLI::App& command, const Strings& calls) {
  command.footer("Examples:\n  torchrepro " + join(calls, "\n  torchrepro "));
}

void add_json(CLI::App& command, std::string& json) {
  add_text(command, "--json", "FILE", json, "Write JSON to this file; - is standard output");
}

void add_junit(CLI::App& command, std::string& junit) {
  add_text(command, "--junit", "FILE", junit, "Write JUnit XML to this file; - is standard output");
}

void add_fresh(CLI::App& command, bool& fresh) {
  command.add_flag("--fresh", fresh, "Start every rank as a new process instead of forking it");
}

void add_execution_options(CLI::App& command, ExecutionOptions& options) {
  add_optional(command, "-j,--jobs", options.jobs,
               "Number of ranks to run at once (default: one per core; a script or command runs "
               "one cell at a time)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  add_fresh(command, options.fresh);
  command.add_flag("--reuse", options.reuse,
                   "Reuse stored results that ended as expected, if their inputs have not changed");
  add_number(command, "--repeat", options.repeat, 1, 10'000,
             "Run each cell N times, to find flaky ones");
}

void add_groups(CLI::App& command, Strings& groups, const std::string& by_default) {
  add_list(command, "--group", groups,
           "Select only cases in these groups; `all` is every case, and `default` is the cases in "
           "no group (default: " +
               by_default + ")");
}

void add_index_url(CLI::App& command, std::string& index_url) {
  add_text(command, "--index-url", "URL", index_url,
           "The PEP 503 package index to install nightly builds from (default: PyTorch's)");
}

void add_target_options(CLI::App& command, Invocation& invocation, TargetOptions& options) {
  add_list(command, "--with", options.with, "Install a package beside torch; may be repeated")
      ->type_name("PACKAGE");
  add_list(command, "--with-requirements", options.requirement_files,
           "Install the packages in a requirements file")
      ->type_name("FILE");
  add_list(command, "--with-editable", options.editables,
           "Install your own project in editable mode")
      ->type_name("FOLDER");
  add_text(command, "--project", "FOLDER", options.project,
           "Run with this Python project's dependencies (default: the project around this folder, "
           "for a script or command that has no --with option)");
  add_list(command, "--extra", options.extras,
           "Also install this extra or dependency group of the project; may be repeated")
      ->type_name("NAME");
  add_text(
      command, "--python", "X.Y", options.python,
      "The version of Python (default: the project's, or 3.12 where torch has a build for it)");
  add_list(command, "--env", options.variables,
           "Set an environment variable for the target, or pass on your own value; may be repeated")
      ->type_name("NAME[=VALUE]");
  add_optional(command, "--timeout", options.timeout,
               "Time limit for one run of the target, or for each test of a suite (default: the "
               "case's own, or 300)")
      ->type_name("SECONDS");
  add_index_url(command, options.index_url);
  invocation.take_trailing_command(command, options.command);
}

void add_tolerance(CLI::App& command, std::optional<double>& rtol, std::optional<double>& atol) {
  add_optional(command, "--rtol", rtol, "Relative tolerance of values (default: 1e-5)")
      ->type_name("X");
  add_optional(command, "--atol", atol, "Absolute tolerance of values (default: 1e-8)")
      ->type_name("X");
}

void add_sampling_options(CLI::App& command, SamplingOptions& options) {
  add_list(command, "--only", options.only, "Measure only this benchmark; may be repeated")
      ->type_name("NAME");
  add_text(command, "--time", "WHAT", options.time,
           "What to time: marked (calls of torchrepro.bench), steps (of a training loop), process, "
           "or auto (the default: the first of these that a script has)")
      ->check(CLI::IsMember({"auto", "marked", "steps", "process"}).description(""));
  add_optional(command, "--budget", options.budget,
               "Time to spend on one comparison (default: 60, or as long as 10 rounds take)")
      ->type_name("SECONDS");
  add_optional(command, "--round-seconds", options.round_seconds,
               "Seconds to measure in each process. Raise it to catch rare stalls and slow leaks. "
               "(default: 0.3, or up to 5 for a training loop that starts slowly)")
      ->type_name("SECONDS");
  add_optional(command, "--tolerance", options.tolerance,
               "Treat a change in a step's time of up to this percentage as no change (default: 3)")
      ->transform(
          [](const std::string& text) { return text.substr(0, text.find_last_not_of("% ") + 1); })
      ->type_name("PERCENT");
  command.add_flag(
      "--across-sources", options.across_sources,
      "Allow comparing builds from different sources, such as conda-forge's and pip's");
}

void add_proof_options(CLI::App& command, ProofOptions& options) {
  add_number(command, "--proof-budget", options.budget, 0, 1'000'000,
             "Seconds to search for the proof of a cause; 0 tries none (default: " +
                 std::to_string(options.budget) + ")")
      ->type_name("SECONDS");
  add_text(
      command, "--repo", "REPO", options.repo,
      "A clone of PyTorch, to name the commits behind a proof; or a clone or URL, to find each "
      "nightly's commit on main");
}

}  // namespace torchrepro::cli
