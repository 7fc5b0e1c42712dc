// Reads the values of options. Each function throws UsageError for a wrong value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/pattern.hpp"
#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro::cli {

// Each of `lists` is comma-separated.
Strings items_of(const Strings& lists, const char* flag);
std::vector<int> counts_of(const Strings& lists, const char* flag);

double within(const char* flag, double value, double least, double most);
void check_timeout(std::optional<double> seconds);

// These read `--match`, `--index-url` and `--cuda`. A value that was not given reads as nothing.
std::optional<Pattern> match_of(const std::optional<std::string>& match);
std::string nightly_index(const std::string& index_url);
std::optional<Version> driver_of(const std::string& cuda);

}  // namespace torchrepro::cli
