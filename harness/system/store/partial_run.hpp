// A partial run holds some of a run's results and the text of their logs. A shard or a Slurm task
// hands one back.
#pragma once

#include <cstdint>

#include "types/result.hpp"
#include "util/json.hpp"

namespace torchrepro {

struct PortableResult {
  size_t cell_index = 0;  // This is the cell's index in the whole run.
  Result result;
  Strings logs;  // This holds the text of each log.
};

// Reads the result's logs from under `results_folder`.
PortableResult make_portable(size_t cell_index, const Result& result,
                             const fs::path& results_folder);

// Returns a run's JSON document, with the cells' indexes and the logs under "part".
Json part_to_json(const std::vector<PortableResult>& portables, const fs::path& results_folder);

// Throws Json::exception or Error.
std::vector<PortableResult> portable_results_in(const Json& document);

// Writes the logs into `results_folder` under `run`, and returns the result with their new paths.
Result unpack(PortableResult portable, const fs::path& results_folder, int64_t run);

}  // namespace torchrepro
