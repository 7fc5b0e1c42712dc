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
  for (const std::string& file : options.files) {
    std::error_code absent;
    if (fs::equivalent(file, options.output.json, absent) ||
        fs::equivalent(file, options.output.junit, absent))
      throw UsageError(file + " is both read and written; give the output another name");
  }
  options.output.require_writable();
  Reporters reporters;
  options.output.add_reporters(reporters);
  reporters.add(std::make_unique<MatrixReporter>(options.output.terminal()));
  return exit_status(merge_runs(options.files, reporters).matrix.results);
}

}  // namespace

void add_merge_command(CLI::App& app, Call& call) {
  auto& options = call.make_options<MergeOptions>();
  CLI::App& command = *app.add_subcommand("merge", "Put the shards of a run together");
  command.add_option("files", options.files, "What each `run --shard I/N --json FILE` wrote")
      ->type_name("")
      ->required();
  add_json(command, options.output.json);
  add_junit(command, options.output.junit);
  add_examples(command, {"merge shard-*.json --junit junit.xml"});
  act(command, call, options, run_merge);
}

}  // namespace torchrepro::cli
