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
      R"(^((?:[^\t]*\t){0,2}\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?(?: \d\d[OE]\+?)? ?))");
  static const Pattern prefixes(
      fmt::format("^(.*?)((?:{}|{}|{}|{})+)", kRankPrefix, kMpirunPrefix, kRayPrefix, kSrunPrefix));
  static const Pattern error_message(R"((Error|Exception): )");
  if (const auto found = timestamp.groups_in(line)) line.erase(0, found->front().size());
  if (!prefixes.found_in(line)) return "";
  const Strings found = prefixes.groups_in(line).value_or(Strings(2));
  // A prefix inside an error's message is part of that message.
  if (error_message.found_in(found.front())) return "";
  line.erase(0, found.front().size() + found.back().size());
  return trim(found.back());
}

}  // namespace torchrepro
