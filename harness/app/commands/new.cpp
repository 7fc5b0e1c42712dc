#include <fmt/format.h>

#include <algorithm>

#include "catalog/manifest.hpp"
#include "catalog/plain_target.hpp"
#include "commands/run_setup.hpp"
#include "config.hpp"
#include "envs/parse_request.hpp"
#include "envs/requirements.hpp"
#include "reporters/known_failure.hpp"
#include "reporters/matrix_text.hpp"
#include "scaffold/draft.hpp"
#include "scaffold/observed.hpp"
#include "scaffold/refill.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro::cli {
namespace {

void say(const std::string& line) { deliver("-", printable(line) + "\n"); }

NewCaseSettings settings_for_new_case(const NewOptions& options) {
  const fs::path folder = options.folder;
  if (options.folder.empty()) throw UsageError("the case's name is empty");
  if (is_plain_file(folder)) {
    throw UsageError("a case is a folder; to start from that file, write `new NAME --from " +
                     shell_word(options.folder) + "`");
  }
  if (fs::exists(folder / kManifestName))
    throw UsageError(options.folder + " is a case already; --fill writes its `fails` anew");
  if (fs::exists(fs::symlink_status(folder)) &&
      (!fs::is_directory(folder) || !fs::is_empty(folder)))
    throw UsageError(options.folder + " exists, and is not an empty folder");
  check_timeout(options.timeout);
  NewCaseSettings settings{.folder = folder,
                           .cpp = options.cpp,
                           .ranks = counts_of(options.ranks, "--ranks"),
                           .timeout = options.timeout};
  if (options.script) {
    if (!is_plain_file(*options.script) || !fs::is_regular_file(*options.script))
      throw UsageError(fmt::format("--from: there is no .py or .cpp file \"{}\"", *options.script));
    settings.script = file_target(*options.script);
    settings.dependencies = settings.script->dependencies;
  }
  const size_t passed_over = settings.dependencies.left_out.size();
  for (const std::string& list : options.with) add_requirement_list(settings.dependencies, list);
  if (settings.dependencies.left_out.size() > passed_over)
    throw UsageError("--with: torch is chosen by --torch");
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
  say(fmt::format("Wrote {}, with its program and a README.",
                  (settings.folder / kManifestName).string()));
  for (const std::string& note : draft.notes) say(note);
}

bool is_unexpected(const Result& result) {
  return result.outcome && result.verdict != Verdict::kFlaky && !is_green(result.verdict);
}

bool was_tried(const ExpectedFailure& entry, const std::vector<Result>& results) {
  return std::ranges::any_of(results, [&entry](const Result& each) {
    const std::optional<Version> version = Version::parse(each.torch);
    return each.outcome && version && entry.when.holds(*version, each.device, each.ranks);
  });
}

// Returns whether the manifest now speaks for every one of the variant's cells.
bool fill_variant(const fs::path& file, const Variant& documented, const std::vector<Result>& all) {
  const std::string& variant = documented.name;
  std::vector<Result> results = all;
  std::erase_if(results, [&variant](const Result& each) { return each.variant != variant; });
  if (std::ranges::none_of(results, is_unexpected)) {
    return std::ranges::all_of(results, [](const Result& each) { return is_green(each.verdict); });
  }
  if (variant == kFixed) {
    say("`fixed` did not end as expected. A fix must pass, so nothing is written for it.");
    return false;
  }
  const Observed observed = observed_in(results);
  for (const std::string& note : observed.notes) say(note);
  if (observed.lines.empty()) return false;
  if (!std::ranges::all_of(documented.fails,
                           [&](const auto& each) { return was_tried(each, results); })) {
    say(fmt::format(
        "\nMerge this into `{}` in {} yourself; it has entries for cells that did not run:\n{}",
        variant, file.string(), indent(join(observed.lines, "\n"), 2)));
    return false;
  }
  const std::optional<std::string> edited = with_fails(read_file(file), variant, observed.lines);
  if (edited) write_file(file, *edited);
  say(fmt::format(
      fmt::runtime(edited ? "\nWrote this for `{}` in {}:\n{}"
                          : "\nPut this for `{}` in {} yourself; its layout cannot be edited:\n{}"),
      variant, file.string(), indent(join(observed.lines, "\n"), 2)));
  return edited && observed.notes.empty();
}

int fill(const Case& owner, const RunOptions& sweep, const fs::path& file) {
  const RunSetup setup(sweep, {owner});
  const Matrix matrix = run_here(sweep, setup).matrix;
  throw_if_interrupted();
  const Style style = Style::of(stdout);
  deliver("-", "\n" + render_matrix(matrix.results, matrix.columns, style));
  bool is_whole = true;
  for (const Variant& variant : owner.variants)
    is_whole = fill_variant(file, variant, matrix.results) && is_whole;
  const int status = exit_status(matrix.results);
  if (status == kExitRed && is_whole) return 0;
  if (status != 0) deliver("-", render_summary(matrix.results, matrix.ids, style));
  if (status == 0) say("\nEvery cell ended as the manifest expects, so it is left as it is.");
  return status;
}

}  // namespace

int create(const NewOptions& options) {
  RunOptions sweep;
  sweep.is_a_trial = true;
  sweep.torch = options.torch.empty() ? Strings{config::kDefaultTorch} : options.torch;
  sweep.index_url = options.index_url;
  parse_requests(sweep.torch);  // before anything is written
  nightly_index(sweep.index_url);
  const fs::path file = fs::path(options.folder) / kManifestName;
  if (!options.fill) write_case(options);
  if (!fs::exists(file)) throw UsageError(fmt::format("--fill: there is no {}", file.string()));
  const Case owner = read_case(options.folder);
  const std::string target = shell_word(target_for(owner));
  if (!options.fill && options.torch.empty()) {
    if (!options.script) say("It is an example that runs: torchrepro run " + target);
    say(fmt::format("To write down how {} fails: torchrepro new {} --fill --torch all",
                    options.script ? "it" : "your own program", shell_word(options.folder)));
    return 0;
  }
  const int status = fill(owner, sweep, file);
  if (status == 0) {
    say(fmt::format("To check it: torchrepro run {} --torch {}", target,
                    shell_word(without_credentials(join(sweep.torch, ",")))));
  }
  return status;
}

}  // namespace torchrepro::cli
