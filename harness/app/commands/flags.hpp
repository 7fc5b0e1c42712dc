// The flags and help texts that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "options/matrix_options.hpp"
#include "options/sampling_options.hpp"

namespace torchrepro::cli {

constexpr const char* kTargetHelp =
    "A case of the catalogue, a folder that holds a case or cases, a .py or .cpp file, or, last of "
    "all, -- COMMAND";
constexpr const char* kWithoutATarget = " (default: torchrepro.toml's cases, or the catalogue)";
constexpr const char* kTorchHelp =
    "Comma-separated: 2.8, 2.8.0, 2.8..2.13, all, conda:2.8, pip:2.11.0, nightly:DATE, or the path "
    "of an "
    "interpreter, venv, conda prefix, wheel or LibTorch";

template <typename Value>
CLI::Option* add_optional(CLI::App& command, const char* name, std::optional<Value>& value,
                          const std::string& help) {
  return command.add_option_function<Value>(
      name, [&value](const Value& given) { value = given; }, help);
}

// Takes one word each time, so that it does not swallow a target that follows.
CLI::Option* add_list(CLI::App& command, const char* name, Strings& values,
                      const std::string& help);
void add_examples(CLI::App& command, const Strings& calls);
void add_json(CLI::App& command, std::string& json);
void add_junit(CLI::App& command, std::string& junit);
void add_execution_options(CLI::App& command, ExecutionOptions& options);
void add_groups(CLI::App& command, Strings& groups, const std::string& otherwise);
void add_index_url(CLI::App& command, std::string& index_url);
void add_target_options(CLI::App& command, Call& call, TargetOptions& options);
void add_cuda(CLI::App& command, std::string& cuda, const std::string& help);
void add_sampling_options(CLI::App& command, SamplingOptions& options);

}  // namespace torchrepro::cli
