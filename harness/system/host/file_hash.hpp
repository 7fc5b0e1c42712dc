// Hashes files and whole folders, following symbolic links. Inside a folder it skips __pycache__,
// .git, the results folder and the cache.
#pragma once

#include "util/text.hpp"

namespace torchrepro {

// Hashes each file's name, size, time and inode. This is fast enough for a whole environment.
std::string hash_file_metadata(const Strings& paths);

// Hashes each file's name and content, so that a checkout or a `touch` changes nothing. A file that
// is unreadable or larger than 4 MiB is hashed by its metadata.
std::string hash_file_contents(const Strings& paths);

// Returns the current time in nanoseconds, on the clock that file timestamps use.
int64_t file_clock();

// Returns whether any of the files was written, renamed or replaced after `time`.
bool changed_since(const Strings& paths, int64_t time);

}  // namespace torchrepro
