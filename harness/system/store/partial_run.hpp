// Some of a run's results, with the text of their logs: what a shard or a Slurm task hands back.
#pragma once

#include <cstdint>

#include "types/result.hpp"
#include "util/json.hpp"

namespace torchrepro {

struct PortableResult {
  size_t place = 0;  // in the whole run
  Result result;
  Strings logs;  // their text
};

// Reads the result's logs from under `results_folder`.
PortableResult make_portable(size_t place, const Result& result, const fs::path& results_folder);

// A run's JSON document, with the places and the logs under "part".
Json part_to_json(const std::vector<PortableResult>& pieces, const fs::path& results_folder);

// Throws Json::exception or Error.
std::vector<PortableResult> portable_results_in(const Json& document);

// Writes the logs into `results_folder` as those of `run`, and gives the result that names them.
Result unpack(PortableResult piece, const fs::path& results_folder, int64_t run);

}  // namespace torchrepro
