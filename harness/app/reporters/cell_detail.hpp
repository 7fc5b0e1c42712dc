// Describes one cell in full, as plain text that is safe in a terminal and in XML.
#pragma once

#include <string>

#include "types/result.hpp"

namespace torchrepro {

// Returns the environment, the expectation, the root cause, and the command that repeats the cell.
std::string render_detail(const Result& result);

// Returns the failure's rank, its exceptions and their frames.
std::string render_failure(const Failure& failure);

// Returns a line for each place at which ranks were stopped. `folder` is the case's folder.
std::string render_waiting(const Failure& failure, const std::string& folder);

// Returns the last `lines` lines of each rank's log, or the whole log if `lines` is 0.
std::string render_logs(const Result& result, const fs::path& results_folder, size_t lines);

}  // namespace torchrepro
