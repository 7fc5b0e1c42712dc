#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>

#include "catalog/catalog.hpp"
#include "cli/commands.hpp"
#include "execute/executor.hpp"
#include "judge/judge.hpp"
#include "output/junit.hpp"
#include "output/matrix.hpp"
#include "output/progress.hpp"
#include "store/result_json.hpp"
#include "store/store.hpp"
#include "util/error.hpp"
#include "util/locations.hpp"

namespace torchrepro::cli {
namespace {

Strings items_of(const Strings& lists, const char* flag) {
  Strings items;
  for (const std::string& item : split(join(lists, ","), ',')) {
    if (!trim(item).empty()) items.push_back(trim(item));
  }
  if (items.empty() && !lists.empty()) throw UsageError(fmt::format("{} is empty", flag));
  return items;
}

Selection selection_of(const RunOptions& options) {
  Selection selection{.variants = items_of(options.variants, "--variant")};
  for (const std::string& item : items_of(options.ranks, "--ranks")) {
    int count = 0;
    const char* end = item.data() + item.size();
    if (std::from_chars(item.data(), end, count).ptr != end || count < 1 || count > kMaxRanks) {
      throw UsageError(
          fmt::format("--ranks: \"{}\" is not a number from 1 to {}", item, kMaxRanks));
    }
    selection.ranks.push_back(count);
  }
  return selection;
}

Variables passed_on(const Strings& assignments) {
  const Variables own = own_variables();
  Variables variables;
  for (const std::string& assignment : assignments) {
    const std::string name = assignment.substr(0, assignment.find('='));
    if (const std::string why = why_not_settable(name); !why.empty())
      throw UsageError("--env: " + why);
    if (name == assignment && !own.contains(name)) {
      throw UsageError(fmt::format("--env: {0} is not set; export it, or write {0}=VALUE", name));
    }
    variables[name] = name == assignment ? own.at(name) : assignment.substr(name.size() + 1);
  }
  // Cells run in folders of their own, where a relative entry would silently find nothing.
  if (variables.contains("PYTHONPATH")) {
    Strings folders = split(variables["PYTHONPATH"], ':');
    std::erase(folders, "");
    for (std::string& folder : folders) folder = absolute_path(folder);
    variables["PYTHONPATH"] = join(folders, ":");
  }
  return variables;
}

// Now, and not after an hour of cells.
void require_writable(const std::string& destination) {
  if (destination.empty() || destination == "-" || fs::is_other(destination)) return;
  try {
    const bool existed = fs::exists(fs::symlink_status(destination));
    make_folders(absolute_path(destination).parent_path());
    const Descriptor opened(destination, O_WRONLY | O_CREAT);
    if (!existed) fs::remove(destination);
  } catch (const Error& problem) {
    throw UsageError(problem.what());
  }
}

void check_options(const RunOptions& options) {
  const double timeout = options.timeout.value_or(1);
  if (const bool in_range = timeout > 0 && timeout <= kMaxTimeout; !in_range) {
    throw UsageError(fmt::format("--timeout must be seconds, above 0 and at most {}", kMaxTimeout));
  }
  if (!options.json.empty() && options.json == options.junit) {
    throw UsageError("--json and --junit name the same file");
  }
  require_writable(options.json);
  require_writable(options.junit);
}

struct Finished {
  std::vector<Result> results;
  std::vector<int64_t> ids;
  size_t columns = 0;
  bool all_stored = true;
};

Finished run_matrix(const RunOptions& options) {
  const std::vector<Case> cases = find_cases(options.targets, catalog_folder());
  const std::vector<Request> requests = parse_requests(options.torch);
  const Selection selection = selection_of(options);
  const Variables variables = passed_on(options.variables);
  const bool install = needs_torch(cases, selection);
  check_options(options);

  const fs::path folder = results_folder();
  Store store(folder);
  const int64_t run_id = store.begin_run();
  Progress progress;
  Provider provider(Cache(cache_folder()), progress, variables);
  std::vector<Supplied> environments;
  for (const Choice& choice : provider.choose(requests)) {
    environments.push_back(install ? provider.supply(choice) : Supplied{.label = choice.label});
  }

  const std::vector<Cell> cells = plan(cases, environments, selection);
  Finished finished{.results = std::vector<Result>(cells.size()),
                    .ids = std::vector<int64_t>(cells.size()),
                    .columns = environments.size()};
  const auto record = [&](size_t index, const Execution& execution) {
    Result& result = finished.results[index];
    result = judge(cells[index], execution.observation, {.require_checks = options.require_checks});
    result.command = execution.plain_command;
    for (const fs::path& log : execution.logs)
      result.logs.push_back(log.lexically_relative(folder));
    // A cell that was cut short must not take the place of an earlier result.
    if (interrupting_signal() != 0 && result.verdict == Verdict::kError) return;
    progress.finished(result);
    try {
      finished.ids[index] = store.add(run_id, result);
    } catch (const Error& problem) {  // the matrix and the files can still carry the results
      if (std::exchange(finished.all_stored, false)) progress.note(problem.what());
    }
  };
  progress.expect_cells(cells.size());
  execute(cells,
          {.cores = options.jobs,
           .timeout = options.timeout,
           .passed_on = variables,
           .logs = folder / "logs" / std::to_string(run_id)},
          progress, record);
  return finished;
}

}  // namespace

int run(const RunOptions& options) {
  const Finished finished = run_matrix(options);
  const bool output_is_taken = options.json == "-" || options.junit == "-";
  const Style style = Style::of(output_is_taken ? stderr : stdout);
  const std::string matrix = "\n" + render_matrix(finished.results, finished.columns, style) +
                             render_summary(finished.results, finished.ids, style);
  if (!options.json.empty()) deliver(options.json, run_to_json(finished.results, results_folder()));
  if (!options.junit.empty())
    deliver(options.junit, render_junit(finished.results, results_folder()));
  if (output_is_taken) {
    std::fputs(matrix.c_str(), stderr);
  } else {
    deliver("-", matrix);
  }
  if (!finished.all_stored)
    throw Error("some results could not be stored in " + results_folder().string());
  return exit_status(finished.results);
}

}  // namespace torchrepro::cli
