// Reads the values of options. Each function throws UsageError for a wrong value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/tolerance.hpp"
#include "types/torch_request.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro::cli {

// These split comma-separated lists. `counts_of` reads rank counts and drops duplicates.
Strings items_of(const Strings& lists, const char* flag);
std::vector<int> counts_of(const Strings& lists, const char* flag);

// Returns `value` if it lies between `least` and `most`, inclusive.
double within(const char* flag, double value, double least, double most);
void check_timeout(std::optional<double> seconds);

// Reads a value that must name exactly one torch, and so is neither a list nor a range.
TorchRequest one_torch_of(const char* flag, const std::string& text);

// Reads --python, which is a version such as "3.12", or "".
std::string python_of(const std::string& python);

// Reads --rtol and --atol. What is not given is taken from `usual`.
Tolerance tolerance_of(std::optional<double> rtol, std::optional<double> atol,
                       Tolerance usual = {});

// These read --match, --index-url and --cuda. Without --index-url, the index is PyTorch's.
std::optional<Pattern> match_of(const std::optional<std::string>& match);
std::string nightly_index(const std::string& index_url);
std::optional<Version> driver_of(const std::string& cuda);

}  // namespace torchrepro::cli
