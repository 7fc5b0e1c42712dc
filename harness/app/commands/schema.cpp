// `torchrepro schema` prints the JSON Schema of a file format.

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/locations.hpp"

namespace torchrepro::cli {
namespace {

int run_schema(const std::string& name) {
  print_output(read_file(schemas_folder() / (name + ".schema.json")));
  return 0;
}

}  // namespace

void add_schema_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<std::string>();
  CLI::App& command = *app.add_subcommand("schema", "Print the JSON Schema of a file format");
  command
      .add_option("format", options,
                  "The format: case (case.toml), project (torchrepro.toml) or results (the output "
                  "of run --json)")
      ->check(CLI::IsMember({"case", "project", "results"}).description(""))
      ->required()
      ->type_name("");
  add_examples(command, {"schema case > case.schema.json"});
  set_action(command, invocation, options, run_schema);
}

}  // namespace torchrepro::cli
