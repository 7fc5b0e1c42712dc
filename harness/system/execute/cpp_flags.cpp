#include "execute/cpp_flags.hpp"

#include <fmt/format.h>

#include <charconv>

#include "config.hpp"
#include "envs/rank_variables.hpp"
#include "execute/cuda_flags.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "process/command.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

Strings torch_includes(const Environment& environment) {
  std::vector<fs::path> roots = {environment.torch_folder / "include"};
  if (is_conda(environment)) roots.push_back(environment.prefix / "include");
  Strings flags;
  bool has_headers = false;
  for (const fs::path& root : roots) {
    append(flags, {"-isystem", root, "-isystem", root / "torch/csrc/api/include"});
    has_headers = has_headers || fs::exists(root / "ATen/ATen.h");
  }
  if (!has_headers)
    throw Error("the torch in " + environment.prefix.string() + " has no C++ headers");
  return flags;
}

// Reads the version from the file's name, or else from its symbols. A wheel cannot hold symbolic
// links, so its file's name lacks the version. Version 6.0.N defines GLIBCXX_3.4.N.
Version version_of_libstdcxx(const fs::path& file) {
  static const Pattern in_full(R"(\.so\.(6\.\d+\.\d+)$)");
  if (const auto named = in_full.groups_in(file.string()))
    return Version::parse(named->front()).value_or(Version{});
  constexpr std::string_view kMark = "GLIBCXX_3.4.";
  const std::string content = read_file(file);
  int newest = 0;
  for (size_t at = content.find(kMark); at != std::string::npos; at = content.find(kMark, at + 1)) {
    int number = 0;
    std::from_chars(content.data() + at + kMark.size(), content.data() + content.size(), number);
    newest = std::max(newest, number);
  }
  return {.release = {6, 0, newest}};
}

// A process loads one libstdc++, and it must satisfy LibTorch, our compiler and GoogleTest.
fs::path newest_libstdcxx(const std::string& compiler, const fs::path& torch_libraries) {
  const fs::path compilers = trim(
      output_of({.arguments = {compiler, "-print-file-name=libstdc++.so.6"}}, "find libstdc++"));
  fs::path newest;
  Version newest_version;
  for (const fs::path& candidate : {torch_libraries / "libstdc++.so.6", compilers,
                                    googletest_library().replace_filename("libstdc++.so.6")}) {
    if (!candidate.is_absolute() || !fs::exists(candidate)) continue;
    const fs::path file = fs::canonical(candidate);
    const Version version = version_of_libstdcxx(file);
    if (newest.empty() || version > newest_version) {
      newest = file;
      newest_version = version;
    }
  }
  return newest;
}

void add_googletest(const Environment& environment, CppFlags& flags) {
  if (!fs::exists(test_headers() / "gtest/gtest.h")) {
    throw Error(fmt::format("GoogleTest is missing from {}; configure or install torchrepro again",
                            test_headers().string()));
  }
  if (environment.cxx11_abi) {
    append(flags.compile, {"-isystem", test_headers()});
    append(flags.link, {googletest_library(), "-Xlinker", "-rpath", "-Xlinker",
                        googletest_library().parent_path()});
    return;
  }
  const fs::path source = "/usr/src/googletest/googletest";
  if (!fs::exists(source / "src/gtest-all.cc")) {
    throw Error(fmt::format(
        "this build of torch {0} has the old C++ string ABI, so GoogleTest must be compiled for "
        "it. Use conda:{0}, or install GoogleTest's source (Debian: googletest)",
        environment.version.text()));
  }
  append(flags.compile, {"-isystem", source / "include", "-isystem", source});
  flags.extra_sources.push_back(source / "src/gtest-all.cc");
}

// Google Benchmark's headers are in GoogleTest's folder, so they need no flag.
void add_google_benchmark(const Environment& environment, CppFlags& flags) {
  if (!environment.cxx11_abi) {
    flags.compile.emplace_back("-DTORCHREPRO_WITHOUT_BENCHMARK");
    return;
  }
  if (Version::parse(config::kBenchmarkVersion) >= Version{.release = {1, 8}})
    flags.compile.emplace_back("-DTORCHREPRO_BENCHMARK_TAKES_COUNTS");
  append(flags.link,
         {benchmark_library(), "-Xlinker", "-rpath", "-Xlinker", benchmark_library().parent_path(),
          // fixtures/cpp/torchrepro/bench.cpp explains these wrappers.
          "-Wl,--wrap=_ZN9benchmark22RunSpecifiedBenchmarksEv",
          "-Wl,--wrap=_ZN9benchmark23MaybeReenterWithoutASLREiPPc",
          "-Wl,--wrap=_ZN9benchmark27ReportUnrecognizedArgumentsEiPPc"});
}

}  // namespace

CppFlags cpp_flags_for(const Environment& environment, const std::string& device) {
  const std::string compiler = cpp_compiler();
  const fs::path libtorch = environment.torch_folder / "lib/libtorch_cpu.so";
  if (!fs::exists(libtorch)) throw Error("there is no " + libtorch.string() + " to link against");
  // conda-forge's torch/lib holds links. The libraries find their dependencies beside the real
  // file.
  const fs::path libraries = fs::canonical(libtorch).parent_path();
  const fs::path fixtures = fixtures_folder() / "cpp";

  CppFlags flags;
  flags.identity =
      fingerprint({output_of({.arguments = {compiler, "--version"}}, "run the C++ compiler"),
                   std::to_string(fs::last_write_time(libtorch).time_since_epoch().count())});
  flags.compile = {compiler,
                   "-std=c++20",
                   "-O0",
                   "-pthread",
                   fmt::format("-D_GLIBCXX_USE_CXX11_ABI={:d}", environment.cxx11_abi),
                   "-DUSE_DISTRIBUTED",
                   "-DUSE_C10D_GLOO",
                   "-I",
                   fixtures};
  // RPATH, unlike RUNPATH, wins over a LibTorch on the caller's LD_LIBRARY_PATH. What LibTorch
  // itself needs is left to the loader, since it may be newer than the compiler's C library.
  flags.link = {compiler, "-pthread", "-rdynamic",
                "-Wl,--disable-new-dtags,--allow-shlib-undefined"};
  for (const fs::path& folder : {newest_libstdcxx(compiler, libraries).parent_path(), libraries}) {
    if (!folder.empty()) append(flags.link, {"-Xlinker", "-rpath", "-Xlinker", folder});
  }
  append(flags.link, {libraries / "libtorch_cpu.so", libraries / "libc10.so", "-ldl"});
  add_googletest(environment, flags);
  add_google_benchmark(environment, flags);
  append(flags.compile, torch_includes(environment));
  append(flags.compile, {"-isystem", fixtures / "gloo_declarations"});
  if (device == "cuda") add_cuda(environment, libraries, flags);
  return flags;
}

}  // namespace torchrepro
