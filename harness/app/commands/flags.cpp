#include "commands/flags.hpp"

namespace torchrepro::cli {

// Takes one word each time, so that it does not swallow a target that follows.
CLI::Option* add_list(CLI::App& command, const char* name, Strings& values,
                      const std::string& help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name("LIST");
}

void add_examples(CLI::App& command, const Strings& calls) {
  command.footer("Examples:\n  torchrepro " + join(calls, "\n  torchrepro "));
}

void add_json(CLI::App& command, std::string& json) {
  command.add_option("--json", json, "Write JSON; - is standard output")->type_name("FILE");
}

void add_junit(CLI::App& command, std::string& junit) {
  command.add_option("--junit", junit, "Write JUnit XML; - is standard output")->type_name("FILE");
}

void add_execution_options(CLI::App& command, ExecutionOptions& options) {
  add_optional(command, "-j,--jobs", options.jobs,
               "Ranks to run at once (default: the cores; for a script, one cell)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  command.add_flag("--fresh", options.fresh, "Start every rank as a new process, and fork none");
  command.add_flag("--reuse", options.reuse, "Keep green results whose inputs have not changed");
  command.add_option("--repeat", options.repeat, "Run each cell this often, to find flaky ones")
      ->check(CLI::Range(1, 10'000).description(""))
      ->type_name("N");
}

void add_groups(CLI::App& command, Strings& groups, const std::string& otherwise) {
  add_list(command, "--group", groups,
           "Only the cases of these groups; all is every case, and default those in no group "
           "(default: " +
               otherwise + ")");
}

void add_index_url(CLI::App& command, std::string& index_url) {
  command.add_option("--index-url", index_url, "A PEP 503 index of nightlies (default: PyTorch's)")
      ->type_name("URL");
}

void add_target_options(CLI::App& command, Call& call, TargetOptions& options) {
  add_list(command, "--with", options.with, "Install a package beside torch; may be repeated")
      ->type_name("PACKAGE");
  add_list(command, "--with-requirements", options.requirement_files, "Or a file's packages")
      ->type_name("FILE");
  add_list(command, "--with-editable", options.projects, "Or a project of your own")
      ->type_name("FOLDER");
  add_list(command, "--env", options.variables, "Set or pass on a variable; may be repeated")
      ->type_name("NAME[=VALUE]");
  add_optional(command, "--timeout", options.timeout,
               "For one run (default: the case's own, or 300)")
      ->type_name("SECONDS");
  add_index_url(command, options.index_url);
  call.take_trailing_command(command, options.command);
}

void add_cuda(CLI::App& command, std::string& cuda, const std::string& help) {
  command.add_option("--cuda", cuda, help)->type_name("VERSION");
}

void add_sampling_options(CLI::App& command, SamplingOptions& options) {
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
  command.add_flag("--across-sources", options.across_sources,
                   "Compare builds from different sources, such as conda-forge's and pip's");
}

}  // namespace torchrepro::cli
