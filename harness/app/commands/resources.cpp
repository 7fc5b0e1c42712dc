#include "commands/commands.hpp"
#include "gpu/ctest.hpp"
#include "gpu/gpus.hpp"

namespace torchrepro::cli {

int resources(const std::string& destination) {
  require_writable(destination);
  const GpuSet gpus = find_gpus();
  if (gpus.count() == 0)
    print_for_people(printable("no GPU is listed: " + gpus.limit) + "\n", true);
  deliver(destination, dump_document(ctest_resources(gpus)));
  return 0;
}

}  // namespace torchrepro::cli
