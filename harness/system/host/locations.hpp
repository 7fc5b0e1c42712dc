// Where things are.
#pragma once

#include "util/path.hpp"

namespace torchrepro {

fs::path catalog_folder();
fs::path fixtures_folder();
fs::path reports_folder();
fs::path schemas_folder();

// A program or library that is built with the harness.
fs::path beside_the_harness(const char* name);

// What C++ cases are built with: the build's own, or an installation's copy of them.
fs::path test_headers();
fs::path googletest_library();
fs::path benchmark_library();

// TORCHREPRO_CACHE, or torchrepro/ in the XDG cache folder.
fs::path cache_folder();

constexpr const char* kProjectName = "torchrepro.toml";

// The nearest in the current folder or above it, as far up as the top of its git repository.
std::optional<fs::path> project_file();

// TORCHREPRO_RESULTS, or .torchrepro/ beside the project's file, or else in the current folder.
fs::path results_folder();

// TORCHREPRO_CXX, or the compiler that built the harness; in an installation, the machine's.
std::string cpp_compiler();

}  // namespace torchrepro
