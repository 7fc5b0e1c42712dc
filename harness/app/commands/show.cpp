#include <fmt/format.h>

#include <algorithm>

#include "catalog/plain_target.hpp"
#include "commands/commands.hpp"
#include "envs/environment_manager.hpp"
#include "envs/parse_request.hpp"
#include "host/locations.hpp"
#include "reporters/cell_detail.hpp"
#include "reporters/style.hpp"
#include "store/store.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

bool ran_on(const Result& result, const std::string& torch) {
  if (torch.empty() || torch == result.environment.id || torch == result.torch) return true;
  if (torch.find_first_of("./:") == std::string::npos && !fs::exists(torch)) return false;
  const std::optional<Version> version = Version::parse(result.torch);
  const std::vector<TorchRequest> requests = parse_requests({torch});
  return std::any_of(requests.begin(), requests.end(), [&](const TorchRequest& request) {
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
    return !(cell.result.folder + "/").starts_with(folder) ||
           (by_file && cell.result.plain_path() != path) ||
           (!options.variant.empty() && cell.result.variant != options.variant) ||
           (count != 0 && (cell.result.ranks != count || cell.result.device != device)) ||
           !ran_on(cell.result, options.torch);
  });
  return cells;
}

}  // namespace

int show(const ShowOptions& options) {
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
      rows.push_back({std::to_string(cell.id), style.paint(name_of(result.verdict), result.verdict),
                      result.environment.id, printable(result.title())});
    }
    deliver("-",
            align(rows) +
                "\nChoose one with --cell, or with --variant, --torch, and --ranks or --gpus.\n");
    return 0;
  }
  const StoredResult& cell = cells.front();
  deliver("-", fmt::format("{}\ncell {} of run {}, {}\n\n{}{}",
                           style.bold(printable(cell.result.title())), cell.id, cell.run,
                           cell.started, render_detail(cell.result),
                           render_logs(cell.result, results_folder(), options.lines)));
  return 0;
}

}  // namespace torchrepro::cli
