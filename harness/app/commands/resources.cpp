// `torchrepro resources` describes this machine's GPUs to CTest.

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "gpu/ctest.hpp"
#include "gpu/gpus.hpp"

namespace torchrepro::cli {
namespace {

int run_resources(const std::string& destination) {
  require_writable(destination);
  const GpuSet gpus = find_gpus();
  if (gpus.count() == 0) print_note(printable("no GPU is listed: " + gpus.limit) + "\n");
  write_output(destination, dump_document(ctest_resources(gpus)));
  return 0;
}

}  // namespace

void add_resources_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<std::string>();
  options = "-";
  CLI::App& command =
      *app.add_subcommand("resources", "Write this machine's GPUs as a resource file for CTest");
  command.add_option("file", options, "The file to write (default: standard output)")
      ->type_name("");
  add_examples(command, {"resources gpus.json"});
  set_action(command, invocation, options, run_resources);
}

}  // namespace torchrepro::cli
