// Removes the prefixes that launchers and CI services put before each line of a program's output.
#pragma once

#include <string>

namespace torchrepro {

// Removes the rank prefixes of torch and torchrun, such as "[rank1]: ", from every line.
std::string without_rank_prefixes(std::string text);

// Removes the line's timestamp and the prefixes that name its process. Returns those prefixes, or
// "" if the line has none. Besides rank prefixes, it knows those of mpirun, Ray and srun.
std::string take_process_prefix(std::string& line);

}  // namespace torchrepro
