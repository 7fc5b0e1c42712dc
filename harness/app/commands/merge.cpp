// `torchrepro merge` puts the shards of a run together.

#include <memory>

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "reporters/matrix_reporter.hpp"
#include "run/run_matrix.hpp"

namespace torchrepro::cli {
namespace {

struct MergeOptions {
  Strings files;
  OutputOptions output;
};

int run_merge(const MergeOptions& options) {
  require_not_an_input(options.output.json, options.files);
  require_not_an_input(options.output.junit, options.files);
  options.output.require_writable();
  Reporters reporters;
  options.output.add_reporters(reporters);
  reporters.add(std::make_unique<MatrixReporter>(options.output.terminal()));
  return exit_status(merge_runs(options.files, reporters).matrix.results);
}

}  // namespace

void add_merge_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<MergeOptions>();
  CLI::App& command = *app.add_subcommand("merge", "Combine the shards of a run into one result");
  command.add_option("files", options.files, "The files written by `run --shard I/N --json FILE`")
      ->type_name("")
      ->required();
  add_json(command, options.output.json);
  add_junit(command, options.output.junit);
  add_examples(command, {"merge shard-*.json --junit junit.xml"});
  set_action(command, invocation, options, run_merge);
}

}  // namespace torchrepro::cli
