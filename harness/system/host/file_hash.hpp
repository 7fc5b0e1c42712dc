// Fingerprints of everything in some files and folders. Links are followed. Python's byte code,
// git's own folder, the results and the cache are passed over inside a folder.
#pragma once

#include "util/text.hpp"

namespace torchrepro {

// From each file's name, size, time and inode: quick enough for a whole environment.
std::string stamp_of_all(const Strings& paths);

// From each file's name and bytes, so that a checkout or a `touch` changes nothing.
std::string digest_of_all(const Strings& paths);

// The clock that files are stamped by, in nanoseconds.
int64_t file_clock();

// Whether any of the files was written, renamed or replaced after `time`.
bool changed_since(const Strings& paths, int64_t time);

}  // namespace torchrepro
