#include "execute/cpp_build.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "envs/rank_variables.hpp"
#include "execute/cpp_flags.hpp"
#include "host/locations.hpp"
#include "host/machine_lock.hpp"
#include "process/command.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// The compiler ran normally and rejected the code.
class Rejected : public Error {
 public:
  Rejected(const std::string& diagnostics, Strings arguments)
      : Error(diagnostics), command(std::move(arguments)) {}
  Strings command;
};

std::string run_compiler(const Strings& arguments) {
  static const Pattern machine_fault(
      "No space left on device|Disk quota exceeded|out of memory|memory exhausted|"
      "signal terminated program|terminated with signal|cannot execute|"
      "unrecognized command.line option");
  Command command{.arguments = arguments, .variables = clean_variables()};
  command.variables["LC_ALL"] = "C";  // A manifest's `diagnostic` is written in English.
  // These would put another torch's headers ahead of the environment's.
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"}) command.variables.erase(name);
  const Captured captured = capture(command);
  if (captured.status.ok()) return captured.output;
  if (captured.status.code != 1 || machine_fault.found_in(captured.errors)) {
    throw Error("the C++ compiler " + captured.describe_failure());
  }
  throw Rejected(valid_utf8(captured.errors), arguments);
}

// Throws if the fixtures do not link alone, so that a broken toolchain is not blamed on the case.
void require_linkable(Strings link) {
  const TempFolder scratch;
  link.insert(link.end(), {"-Wl,--defsym=main=0", "-o", scratch.path() / "program"});
  try {
    run_compiler(link);
  } catch (const Rejected& rejected) {
    throw Error("the C++ fixtures do not link against this torch:\n" +
                indent(last_lines(rejected.what(), 20), 2));
  }
}

class Builder {
 public:
  Builder(const Cell& cell, Status& status, std::string title)
      : flags_(cpp_flags_for(cell.environment(), cell.device())),
        own_flags_(cell.variant->compile_flags),
        folder_(cell.environment().builds),
        status_(&status),
        title_(std::move(title)) {}

  fs::path build(const fs::path& source, Optimised optimised, Strings& headers) {
    static const Pattern entered(R"re((?m)^# 1 "(.*)" 1$)re");
    static const Pattern escape(R"(\\(.))");
    const std::string text = run_compiler(compile_command("-E", source, own_flags_));
    for (const std::string& file : entered.all_in(text))
      headers.push_back(escape.replace_in(file, R"(\1)"));
    Strings objects;
    try {
      for (const fs::path& fixture : fixtures_for(text)) {
        objects.push_back(make_once(compile_command("-c", fixture),
                                    run_compiler(compile_command("-E", fixture)), ".o"));
      }
    } catch (const Rejected& rejected) {
      throw Error(fmt::format("the C++ fixtures do not compile against this torch:\n{}",
                              indent(last_lines(rejected.what(), 20), 2)));
    }
    Strings link = flags_.link;
    link.insert(link.begin() + 1, objects.begin(), objects.end());
    const Strings fixtures_alone = link;
    if (optimised == Optimised::kYes) flags_.compile.emplace_back("-O2");
    link.insert(link.begin() + 1, make_once(compile_command("-c", source, own_flags_), text, ".o"));
    try {
      return make_once(link, "", "");
    } catch (const Rejected&) {
      require_linkable(fixtures_alone);
      throw;
    }
  }

 private:
  // Returns the fixtures that the case includes, their dependencies, and the two that every case
  // needs to report its results.
  [[nodiscard]] std::vector<fs::path> fixtures_for(const std::string& preprocessed) const {
    const auto includes = [&preprocessed](const std::string& header) {
      return preprocessed.find(header + "\"") != std::string::npos;
    };
    Strings needed = {"channel", "native_stack"};
    if (includes("gtest/gtest.h") || includes("benchmark/benchmark.h")) needed.emplace_back("case");
    if (contains(needed, "case") || includes("torchrepro/bench.hpp"))
      append(needed, {"bench", "turns"});
    std::vector<fs::path> sources = flags_.extra_sources;
    for (const auto& entry : fs::directory_iterator(fixtures_folder() / "cpp/torchrepro")) {
      const std::string name = entry.path().stem();
      const bool wanted = contains(needed, name) || includes("torchrepro/" + name + ".hpp");
      if (wanted && entry.path().extension() == ".cpp") sources.push_back(entry.path());
    }
    std::sort(sources.begin(), sources.end());
    return sources;
  }

  [[nodiscard]] Strings compile_command(const char* mode, const fs::path& source,
                                        const Strings& more = {}) const {
    Strings arguments = flags_.compile;
    append(arguments, more);
    arguments.insert(arguments.end(), {mode, source});
    return arguments;
  }

  fs::path make_once(Strings arguments, const std::string& input, const char* extension) {
    const std::string key = fingerprint({shell_words(arguments), input, flags_.identity});
    fs::path product = folder_ / (key + extension);
    const FileLock lock = FileLock::acquire(folder_ / (key + ".lock"), FileLock::Mode::kExclusive);
    if (!fs::exists(product)) {
      if (!activity_) activity_.emplace(*status_, title_);
      const fs::path partial = folder_ / (key + ".partial");
      arguments.insert(arguments.end(), {"-o", partial});
      run_compiler(arguments);
      fs::rename(partial, product);
    }
    touch(product);
    return product;
  }

  CppFlags flags_;
  Strings own_flags_;  // These come from the manifest, and the fixtures do not get them.
  fs::path folder_;
  Status* status_;
  std::string title_;
  std::optional<Activity> activity_;
};

}  // namespace

CppBuild build_cpp(const Cell& cell, Status& status, Optimised optimised) {
  const fs::path& source = cell.target->source;
  const fs::path name = source.stem() == "case" ? source.parent_path() : source;
  const std::string title =
      fmt::format("building {} against torch {}{}", name.filename().string(),
                  cell.environment().version.text(), cell.gpus != nullptr ? ", for CUDA" : "");
  const std::optional<FileLock> machine_lock = lock_machine_shared(status);
  CppBuild build;
  try {
    build.executable = Builder(cell, status, title).build(source, optimised, build.headers);
  } catch (const Rejected& rejected) {
    build.failure = rejected.what();
    build.command = shell_words(rejected.command);
  }
  return build;
}

}  // namespace torchrepro
