// `torchrepro new` writes a case, and fills in how it fails.

#include <fmt/format.h>

#include <algorithm>

#include "catalog/manifest.hpp"
#include "catalog/plain_target.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "config.hpp"
#include "envs/parse_request.hpp"
#include "envs/requirements.hpp"
#include "options/project_defaults.hpp"
#include "options/values.hpp"
#include "reporters/known_failure.hpp"
#include "reporters/matrix_reporter.hpp"
#include "reporters/progress_reporter.hpp"
#include "run/run_matrix.hpp"
#include "scaffold/case_files.hpp"
#include "scaffold/edit_manifest.hpp"
#include "scaffold/observed_failures.hpp"
#include "util/interrupt.hpp"
#include "util/text_decoder.hpp"

namespace torchrepro::cli {
namespace {

struct NewOptions {
  std::string folder;
  bool cpp = false;
  std::optional<std::string> script;
  Strings ranks;
  Strings with;
  std::optional<double> timeout;
  Strings torch;
  std::string index_url;
  bool fill = false;
};

void print_line(const std::string& line) { print_output(printable(line) + "\n"); }

NewCaseSettings settings_for_new_case(const NewOptions& options) {
  const fs::path folder = options.folder;
  if (options.folder.empty()) throw UsageError("the case's name is empty");
  if (is_plain_file(folder)) {
    throw UsageError("a case is a folder; to start from that file, write `new NAME --from " +
                     shell_word(options.folder) + "`");
  }
  if (fs::exists(folder / kManifestName))
    throw UsageError(options.folder + " is a case already; use --fill to rewrite its `fails`");
  if (fs::exists(fs::symlink_status(folder)) &&
      (!fs::is_directory(folder) || !fs::is_empty(folder)))
    throw UsageError(options.folder + " exists, and is not an empty folder");
  check_timeout(options.timeout);
  NewCaseSettings settings{.folder = folder,
                           .cpp = options.cpp,
                           .ranks = counts_of(options.ranks, "--ranks"),
                           .timeout = options.timeout};
  if (options.script) {
    if (!is_plain_file(*options.script) || is_notebook(*options.script) ||
        !fs::is_regular_file(*options.script))
      throw UsageError(fmt::format("--from: there is no .py or .cpp file \"{}\"", *options.script));
    settings.script = file_target(*options.script);
    settings.dependencies = settings.script->dependencies;
  }
  const size_t passed_over = settings.dependencies.left_out.size();
  for (const std::string& list : options.with) add_requirement_list(settings.dependencies, list);
  if (settings.dependencies.left_out.size() > passed_over)
    throw UsageError("--with cannot install torch; choose its version with --torch");
  return settings;
}

void write_case(const NewOptions& options) {
  const NewCaseSettings settings = settings_for_new_case(options);
  const CaseFiles draft = case_files_for(settings);
  try {
    make_folders(settings.folder);
  } catch (const Error& problem) {
    throw UsageError(problem.what());
  }
  for (const auto& [file, content] : draft.files) write_file(settings.folder / file, content);
  print_line(fmt::format("Wrote {}, with its program and a README.",
                         (settings.folder / kManifestName).string()));
  for (const std::string& note : draft.notes) print_line(note);
}

bool is_unexpected(const Result& result) {
  return result.judgement.outcome && result.judgement.verdict != Verdict::kFlaky &&
         !result.is_green();
}

bool was_tried(const ExpectedFailure& entry, const std::vector<Result>& results) {
  return std::ranges::any_of(results, [&entry](const Result& each) {
    const std::optional<Version> version = Version::parse(each.key.torch);
    return each.judgement.outcome && version &&
           entry.when.holds(*version, each.key.device, each.key.ranks);
  });
}

// Writes the variant's `fails`. Returns whether the manifest now describes all of its cells.
bool fill_variant(const fs::path& file, const Variant& documented, const std::vector<Result>& all) {
  const std::string& variant = documented.name;
  std::vector<Result> results = all;
  std::erase_if(results, [&variant](const Result& each) { return each.key.variant != variant; });
  if (std::ranges::none_of(results, is_unexpected)) {
    return std::ranges::all_of(results, [](const Result& each) { return each.is_green(); });
  }
  if (variant == kFixed) {
    print_line("`fixed` did not end as expected. A fix must pass, so nothing is written for it.");
    return false;
  }
  const Observed observed = observed_in(results);
  for (const std::string& note : observed.notes) print_line(note);
  if (observed.lines.empty()) return false;
  if (!std::ranges::all_of(documented.fails,
                           [&](const auto& each) { return was_tried(each, results); })) {
    print_line(fmt::format(
        "\nMerge this into `{}` in {} yourself; it has entries for cells that did not run:\n{}",
        variant, file.string(), indent(join(observed.lines, "\n"), 2)));
    return false;
  }
  // A UTF-8 manifest keeps its byte-order mark. A UTF-16 one is written back as UTF-8.
  const std::string bytes = read_file(file);
  const std::optional<std::string> edited =
      with_fails(is_utf8(bytes) ? bytes : decode_text(bytes), variant, observed.lines);
  if (edited) write_file(file, *edited);
  print_line(fmt::format(fmt::runtime(edited ? "\nWrote this for `{}` in {}:\n{}"
                                             : "\nPut this for `{}` in {} yourself; the file's "
                                               "layout cannot be edited automatically:\n{}"),
                         variant, file.string(), indent(join(observed.lines, "\n"), 2)));
  return edited && observed.notes.empty();
}

int fill_manifest(const Case& target, const TargetOptions& versions, const fs::path& file) {
  RunRequest request = run_request_for({target}, versions);
  request.is_in_reports = false;
  add_available_gpus(request);
  ProgressReporter progress;
  const Matrix matrix = run_locally(request, progress).matrix;
  throw_if_interrupted();
  const Style style = Style::of(stdout);
  print_output("\n" + render_matrix(matrix, style));
  bool is_whole = true;
  for (const Variant& variant : target.variants)
    is_whole = fill_variant(file, variant, matrix.results) && is_whole;
  const int status = exit_status(matrix.results);
  if (status == kExitRed && is_whole) return 0;
  if (status != 0) print_output(render_summary(matrix.results, style));
  if (status == 0)
    print_line("\nEvery cell ended as the manifest expects, so it is left as it is.");
  return status;
}

// A bare name means a case of the project, if the project has a folder of cases.
std::string folder_for_new_case(const Project& project, const NewOptions& options) {
  const bool is_a_name = !options.folder.empty() && !options.folder.starts_with('.') &&
                         options.folder.find('/') == std::string::npos &&
                         !is_plain_file(options.folder);
  if (!is_a_name || project.cases.empty()) return options.folder;
  const std::optional<fs::path> known = project.case_named(options.folder);
  if (!known && options.fill) return options.folder;
  return relative_folder(known.value_or(project.cases.front() / options.folder));
}

int run_new(const Project& project, NewOptions options) {
  options.folder = folder_for_new_case(project, options);
  const TargetOptions versions{
      .torch = options.torch.empty() ? default_torch(project) : options.torch,
      .index_url = options.index_url};
  // These refuse a wrong value before anything is written.
  parse_requests(versions.torch);
  nightly_index(versions.index_url);
  const fs::path file = fs::path(options.folder) / kManifestName;
  if (!options.fill) write_case(options);
  if (!fs::exists(file)) throw UsageError(fmt::format("--fill: there is no {}", file.string()));
  const Case written = read_case(options.folder);
  const std::string target = shell_word(target_for(written));
  if (!options.fill && options.torch.empty()) {
    if (!options.script) print_line("It is an example that runs: torchrepro run " + target);
    print_line(fmt::format("To write down how {} fails: torchrepro new {} --fill --torch all",
                           options.script ? "it" : "your own program", shell_word(options.folder)));
    return 0;
  }
  const int status = fill_manifest(written, versions, file);
  if (status == 0) {
    print_line(fmt::format("To check it: torchrepro run {} --torch {}", target,
                           shell_word(without_credentials(join(versions.torch, ",")))));
  }
  return status;
}

}  // namespace

void add_new_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<NewOptions>();
  CLI::App& command = *app.add_subcommand("new", "Create a case, and record how it fails");
  command
      .add_option(
          "name", options.folder,
          "The case's new folder; a bare name goes into the first of torchrepro.toml's `cases`")
      ->required()
      ->type_name("");
  CLI::Option* cpp =
      command.add_flag("--cpp", options.cpp, "Start from an example in C++, not Python");
  CLI::Option* from =
      add_optional(command, "--from", options.script, "Start from a copy of this .py or .cpp file")
          ->type_name("FILE")
          ->excludes(cpp);
  CLI::Option* ranks =
      add_list(command, "--ranks", options.ranks, "The case's rank counts (default: 1)");
  CLI::Option* with =
      add_list(command, "--with", options.with, "A package that the case needs; may be repeated")
          ->type_name("PACKAGE");
  add_list(command, "--torch", options.torch,
           "Run the case on these versions, and write its failures to `fails` in case.toml. " +
               std::string(kTorchHelp));
  command
      .add_flag("--fill", options.fill,
                "Run an existing case and rewrite its `fails`, instead of creating a case (default "
                "--torch: " +
                    std::string(config::kDefaultTorch) + ")")
      ->excludes(cpp, from, ranks, with);
  add_optional(command, "--timeout", options.timeout,
               "The case's time limit for one cell (default: 300)")
      ->type_name("SECONDS")
      ->excludes("--fill");
  add_index_url(command, options.index_url);
  add_examples(command, {"new our_cases/lost_gradient",
                         "new our_cases/lost_gradient --from repro.py --torch all",
                         "new our_cases/lost_gradient --fill --torch 2.8..2.14"});
  set_project_action(command, invocation, options, run_new);
}

}  // namespace torchrepro::cli
