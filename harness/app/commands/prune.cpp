// `torchrepro prune` drops the logs and details of old runs from the result store.

#include "store/prune.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/locations.hpp"

namespace torchrepro::cli {
namespace {

struct PruneOptions {
  double days = 30;
};

int run_prune(const PruneOptions& options) {
  if (!Store::exists_in(results_folder())) {
    print_output(fmt::format("nothing is stored in {}\n", results_folder().string()));
    return 0;
  }
  Store store(results_folder());
  const Pruned pruned = prune(store, options.days);
  print_output(fmt::format("pruned {} in {}, which freed {:.1f} MB\n", count_of(pruned.runs, "run"),
                           results_folder().string(),
                           std::max(0.0, static_cast<double>(pruned.freed_bytes) / 1e6)));
  return 0;
}

}  // namespace

void add_prune_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<PruneOptions>();
  CLI::App& command = *app.add_subcommand(
      "prune", "Drop the logs and tracebacks of old runs, and keep their verdicts and measures");
  add_number(command, "--days", options.days, 0, 100'000,
             "Prune the runs that began at least N days ago (default: 30)");
  add_examples(command, {"prune", "prune --days 7"});
  set_action(command, invocation, options, run_prune);
}

}  // namespace torchrepro::cli
