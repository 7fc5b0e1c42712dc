// `torchrepro schema` prints the JSON Schema of a file format.

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/locations.hpp"

namespace torchrepro::cli {
namespace {

int run_schema(const std::string& name) {
  deliver("-", read_file(schemas_folder() / (name + ".schema.json")));
  return 0;
}

}  // namespace

void add_schema_command(CLI::App& app, Call& call) {
  auto& options = call.make_options<std::string>();
  CLI::App& command = *app.add_subcommand("schema", "Print the JSON Schema of a file format");
  command
      .add_option("format", options,
                  "case (case.toml), project (torchrepro.toml) or results (of run --json)")
      ->check(CLI::IsMember({"case", "project", "results"}).description(""))
      ->required()
      ->type_name("");
  add_examples(command, {"schema case > case.schema.json"});
  act(command, call, options, run_schema);
}

}  // namespace torchrepro::cli
