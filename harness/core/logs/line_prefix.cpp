#include "logs/line_prefix.hpp"

#include <fmt/format.h>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace torchrepro {
namespace {

constexpr std::string_view kRankPrefix = R"(\[(?:rank|default)\d+\]: ?)";
constexpr std::string_view kMpirunPrefix = R"(\[\d+,\d+\]<std(?:out|err)>:)";
constexpr std::string_view kRayPrefix = R"(\([\w.]+ pid=\d+[^)]*\) )";
constexpr std::string_view kSrunPrefix = R"(^ *\d{1,5}: )";

}  // namespace

std::string without_rank_prefixes(std::string text) {
  static const Pattern prefixes(fmt::format("(?m)^(?:{})+", kRankPrefix));
  return prefixes.erase_from(std::move(text));
}

std::string take_process_prefix(std::string& line) {
  // GitHub, GitLab, Jenkins and kubectl write their timestamps in these forms.
  static const Pattern timestamp(
      R"(^(?:[^\t]*\t){0,2}\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?(?: \d\d[OE]\+?)? ?)");
  static const Pattern prefixes(
      fmt::format("(?:{}|{}|{}|{})+", kRankPrefix, kMpirunPrefix, kRayPrefix, kSrunPrefix));
  static const Pattern error_message(R"((Error|Exception): )");
  if (const auto found = timestamp.first_in(line)) line.erase(0, found->size());
  const std::optional<std::string_view> found = prefixes.first_in(line);
  if (!found) return "";
  const std::string_view before(line.data(), found->data() - line.data());
  // A prefix inside an error's message is part of that message.
  if (!before.empty() && error_message.found_in(before)) return "";
  std::string prefix = trim(*found);
  line.erase(0, before.size() + found->size());
  return prefix;
}

}  // namespace torchrepro
