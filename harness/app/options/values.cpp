#include "options/values.hpp"

#include <fmt/format.h>

#include <charconv>

#include "envs/environment_manager.hpp"
#include "envs/parse_request.hpp"
#include "types/case.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {

Strings items_of(const Strings& lists, const char* flag) {
  Strings items;
  for (const std::string& item : split(join(lists, ","), ',')) {
    if (!trim(item).empty()) items.push_back(trim(item));
  }
  if (items.empty() && !lists.empty()) throw UsageError(fmt::format("{} is empty", flag));
  return items;
}

std::vector<int> counts_of(const Strings& lists, const char* flag) {
  std::vector<int> counts;
  for (const std::string& item : items_of(lists, flag)) {
    int count = 0;
    const char* end = item.data() + item.size();
    if (std::from_chars(item.data(), end, count).ptr != end || count < 1 || count > kMaxRanks) {
      throw UsageError(
          fmt::format("{}: \"{}\" is not a number from 1 to {}", flag, item, kMaxRanks));
    }
    add_once(counts, count);
  }
  return counts;
}

double within(const char* flag, double value, double least, double most) {
  if (const bool in_range = value >= least && value <= most; !in_range) {
    throw UsageError(fmt::format("{} must be a number from {} to {}", flag, least, most));
  }
  return value;
}

void check_timeout(std::optional<double> seconds) {
  const double timeout = seconds.value_or(1);
  if (const bool in_range = timeout > 0 && timeout <= kMaxTimeout; !in_range) {
    throw UsageError(
        fmt::format("--timeout must be a number of seconds above 0 and at most {}", kMaxTimeout));
  }
}

TorchRequest one_torch_of(const char* flag, const std::string& text) {
  const std::vector<TorchRequest> requests = parse_requests({text});
  if (requests.size() != 1 || requests.front().is_range())
    throw UsageError(fmt::format(R"({} takes one version or path, not "{}")", flag, text));
  return requests.front();
}

std::string python_of(const std::string& python) {
  static const Pattern minor(R"(^(?:python)?(3\.\d{1,2})$)");
  const std::optional<Strings> version = minor.groups_in(trim(python));
  if (!version && !python.empty()) {
    throw UsageError(fmt::format(
        R"(--python: "{}" is not a version such as 3.12; to use an interpreter, give it as the torch)",
        python));
  }
  return version ? version->front() : "";
}

Tolerance tolerance_of(std::optional<double> rtol, std::optional<double> atol, Tolerance usual) {
  return {.relative = within("--rtol", rtol.value_or(usual.relative), 0, 1e9),
          .absolute = within("--atol", atol.value_or(usual.absolute), 0, 1e30)};
}

std::optional<Pattern> match_of(const std::optional<std::string>& match) {
  if (!match) return std::nullopt;
  try {
    return Pattern(*match);
  } catch (const UsageError& problem) {
    throw UsageError(std::string("--match: ") + problem.what());
  }
}

std::string nightly_index(const std::string& index_url) {
  static const Pattern address("^(https?|file)://.");
  static const Pattern project_page("(/torch)?/*$");
  if (index_url.empty()) return kPyTorchNightlies;
  if (fs::is_directory(index_url)) return file_url(index_url);
  if (!address.found_in(index_url)) {
    throw UsageError(
        "--index-url must be a folder, or an address that starts with https://, http:// or "
        "file://");
  }
  return project_page.erase_from(index_url);
}

std::optional<Version> driver_of(const std::string& cuda) {
  static const Pattern syntax(R"(^\d\d\.\d$)");
  if (cuda.empty()) return std::nullopt;
  if (!syntax.found_in(cuda)) {
    throw UsageError(fmt::format(
        R"(--cuda: "{}" is not a CUDA version; give the one that nvidia-smi shows, such as 12.8)",
        cuda));
  }
  return Version::parse(cuda);
}

}  // namespace torchrepro::cli
