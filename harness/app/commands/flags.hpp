// Declares the flags and help texts that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "commands/commands.hpp"
#include "options/matrix_options.hpp"
#include "options/proof_options.hpp"
#include "options/sampling_options.hpp"

namespace torchrepro::cli {

constexpr const char* kTargetHelp =
    "A case's name, a folder of one or more cases, a .py, .ipynb or .cpp file, or -- COMMAND after "
    "all options";
constexpr const char* kWithoutATarget = " (default: torchrepro.toml's cases, or the catalogue)";
constexpr const char* kTorchHelp =
    "Comma-separated: 2.8, 2.8.0, 2.8..2.13, all, conda:2.8, pip:2.11.0, nightly:DATE, or the path "
    "of an interpreter, venv, conda prefix, wheel or LibTorch";

template <typename Value>
CLI::Option* add_optional(CLI::App& command, const char* name, std::optional<Value>& value,
                          const std::string& help) {
  return command.add_option_function<Value>(
      name, [&value](const Value& given) { value = given; }, help);
}

// Adds an option that takes one word. --help shows `placeholder` in place of that word.
CLI::Option* add_text(CLI::App& command, const char* name, const char* placeholder,
                      std::string& value, const std::string& help);

// Adds an option that takes a whole number from `least` to `most`.
template <typename Number>
CLI::Option* add_number(CLI::App& command, const char* name, Number& value, int least, int most,
                        const std::string& help) {
  return command.add_option(name, value, help)
      ->check(CLI::Range(least, most).description(""))
      ->type_name("N");
}

// Adds a repeatable option. It takes one word each time, so that it does not swallow a target.
CLI::Option* add_list(CLI::App& command, const char* name, Strings& values,
                      const std::string& help);
void add_examples(CLI::App& command, const Strings& calls);
void add_json(CLI::App& command, std::string& json);
void add_junit(CLI::App& command, std::string& junit);
void add_fresh(CLI::App& command, bool& fresh);
void add_execution_options(CLI::App& command, ExecutionOptions& options);
void add_groups(CLI::App& command, Strings& groups, const std::string& by_default);
void add_index_url(CLI::App& command, std::string& index_url);
void add_target_options(CLI::App& command, Invocation& invocation, TargetOptions& options);
void add_tolerance(CLI::App& command, std::optional<double>& rtol, std::optional<double>& atol);
void add_sampling_options(CLI::App& command, SamplingOptions& options);
void add_proof_options(CLI::App& command, ProofOptions& options);

}  // namespace torchrepro::cli
