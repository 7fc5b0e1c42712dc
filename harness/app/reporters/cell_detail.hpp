// One cell in full, as plain text that is safe in a terminal and in XML.
#pragma once

#include <string>

#include "types/result.hpp"

namespace torchrepro {

// The environment, the expectation, the root cause, and the command that repeats the cell.
std::string render_detail(const Result& result);

// A line for each place where ranks were when they were stopped. `folder` is the case's.
std::string render_waiting(const Failure& failure, const std::string& folder);

// The last `lines` of each rank's log; 0 for all of it.
std::string render_logs(const Result& result, const fs::path& results_folder, size_t lines);

}  // namespace torchrepro
