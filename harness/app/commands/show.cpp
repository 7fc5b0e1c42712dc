// `torchrepro show` prints a stored cell's failure, its logs and its command.

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "catalog/plain_target.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "envs/parse_request.hpp"
#include "host/locations.hpp"
#include "reporters/cell_detail.hpp"
#include "store/store.hpp"

namespace torchrepro::cli {
namespace {

struct ShowOptions {
  std::string target;
  std::string variant;
  std::string torch;
  int ranks = 0;
  int gpus = 0;
  int64_t cell = 0;
  size_t lines = 60;
};

bool ran_on(const Result& result, const std::string& torch) {
  if (torch.empty() || torch == result.environment.id || torch == result.key.torch) return true;
  if (torch.find_first_of("./:") == std::string::npos && !fs::exists(torch)) return false;
  const std::optional<Version> version = Version::parse(result.key.torch);
  const std::vector<TorchRequest> requests = parse_requests({torch});
  return std::ranges::any_of(requests, [&](const TorchRequest& request) {
    return names_id(request, result.environment.id) ||
           (!request.source && version && request.covers(*version));
  });
}

std::vector<StoredResult> find_cells(const ShowOptions& options) {
  if (!Store::exists_in(results_folder())) return {};
  Store store(results_folder());
  if (options.cell != 0) {
    const std::optional<StoredResult> found = store.find(options.cell);
    return found ? std::vector{*found} : std::vector<StoredResult>{};
  }
  // As for `run`, the target is a case's name, a folder that holds a case or cases, or a file.
  const bool by_folder = fs::is_directory(options.target);
  const bool by_file = is_plain_file(options.target) && fs::is_regular_file(options.target);
  const fs::path path = options.target.empty() ? fs::path() : absolute_path(options.target);
  std::string folder = by_folder ? (path / "").string() : "";
  if (by_file) folder = (path.parent_path() / "").string();
  std::vector<StoredResult> cells = store.newest(by_folder || by_file ? "" : options.target);
  const int count = options.ranks + options.gpus;
  const std::string device = options.gpus != 0 ? "cuda" : "cpu";
  std::erase_if(cells, [&](const StoredResult& cell) {
    return !(cell.result.key.folder + "/").starts_with(folder) ||
           (by_file && cell.result.key.plain_path() != path) ||
           (!options.variant.empty() && cell.result.key.variant != options.variant) ||
           (count != 0 && (cell.result.key.ranks != count || cell.result.key.device != device)) ||
           !ran_on(cell.result, options.torch);
  });
  return cells;
}

int run_show(const ShowOptions& options) {
  const std::vector<StoredResult> cells = find_cells(options);
  if (cells.empty()) {
    throw UsageError(fmt::format("no such cell is stored in {}; `torchrepro run` stores them there",
                                 results_folder().string()));
  }
  const Style style = Style::of(stdout);
  if (cells.size() > 1) {
    std::vector<Strings> rows = {{"cell", "verdict", "environment", ""}};
    for (const StoredResult& cell : cells) {
      const Result& result = cell.result;
      rows.push_back({std::to_string(cell.result.id),
                      style.paint(name_of(result.judgement.verdict), result.judgement.verdict),
                      result.environment.id, printable(result.key.title())});
    }
    print_output(align(rows) +
                 "\nChoose one with --cell, or with --variant, --torch, and --ranks or --gpus.\n");
    return 0;
  }
  const StoredResult& cell = cells.front();
  print_output(fmt::format("{}\ncell {} of run {}, {}\n\n{}{}",
                           style.bold(printable(cell.result.key.title())), cell.result.id, cell.run,
                           cell.started, render_detail(cell.result),
                           render_logs(cell.result, results_folder(), options.lines)));
  return 0;
}

}  // namespace

void add_show_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<ShowOptions>();
  CLI::App& command = *app.add_subcommand(
      "show", "Show a cell's failure, its logs and the command that repeats it");
  CLI::Option* cell =
      add_number(command, "--cell", options.cell, 1, std::numeric_limits<int>::max(),
                 "The cell's number, as `run` or `show` printed it");
  command
      .add_option("target", options.target,
                  "A case's name, a folder of one or more cases, or a file")
      ->type_name("")
      ->excludes(cell);
  add_text(command, "--variant", "NAME", options.variant, "Select cells of this variant")
      ->excludes(cell);
  add_text(command, "--torch", "VERSION", options.torch,
           "Select cells of this torch: 2.8, 2.8.0, pip:2.8, a path or an environment's id")
      ->excludes(cell);
  CLI::Option* ranks = add_number(command, "--ranks", options.ranks, 1, kMaxRanks,
                                  "Select cells with this many ranks on the CPU")
                           ->excludes(cell);
  add_number(command, "--gpus", options.gpus, 1, kMaxRanks, "Select cells with this many GPUs")
      ->excludes(cell)
      ->excludes(ranks);
  add_number(command, "--lines", options.lines, 0, 1'000'000,
             "Lines to show from the end of each log; 0 shows all (default: 60)");
  add_examples(command, {"show strict_zip --variant broken --torch 2.14 --ranks 2",
                         "show --cell 12 --lines 0"});
  set_action(command, invocation, options, run_show);
}

}  // namespace torchrepro::cli
