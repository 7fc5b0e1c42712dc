#include "version/version.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <tuple>

#include "util/error.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace torchrepro {
namespace {

int number(const std::string& digits) { return digits.empty() ? 0 : std::stoi(digits); }

std::string phase(const std::string& spelling) {
  return spelling[0] == 'a' || spelling[0] == 'b' ? spelling.substr(0, 1) : "rc";
}

// Orders versions with equal release numbers: dev, a, b, rc, the release itself, and then post.
auto suffix_key(const Version& version) {
  const bool only_dev = version.dev && !version.pre && !version.post;
  return std::tuple(version.pre.value_or(std::pair<std::string, int>(only_dev ? "" : "z", 0)),
                    version.post.value_or(-1),
                    version.dev.value_or(std::numeric_limits<int>::max()));
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  static const Pattern syntax(R"(^v?(\d{1,9}(?:\.\d{1,9})*))"
                              R"((?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d{0,9}))?)"
                              R"((?:-(\d{1,9})|[-_.]?(post|rev|r)[-_.]?(\d{0,9}))?)"
                              R"((?:[-_.]?(dev)[-_.]?(\d{0,9}))?)"
                              R"((?:\+[a-z0-9]+(?:[-_.][a-z0-9]+)*)?$)");
  std::string lower = trim(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::optional<Strings> found = syntax.groups_in(lower);
  if (!found) return std::nullopt;
  const Strings& group = *found;

  Version version;
  for (const std::string& part : split(group[0], '.')) version.release.push_back(number(part));
  if (!group[1].empty()) version.pre = {phase(group[1]), number(group[2])};
  if (!group[3].empty() || !group[4].empty()) version.post = number(group[3] + group[5]);
  if (!group[6].empty()) version.dev = number(group[7]);
  return version;
}

std::string Version::text() const {
  std::string text = fmt::to_string(fmt::join(release, "."));
  if (pre) text += fmt::format("{}{}", pre->first, pre->second);
  if (post) text += fmt::format(".post{}", *post);
  if (dev) text += fmt::format(".dev{}", *dev);
  return text;
}

Version Version::truncated(size_t parts) const {
  Version shorter = base();
  shorter.release.resize(parts);
  return shorter;
}

std::strong_ordering operator<=>(const Version& a, const Version& b) {
  const size_t parts = std::max(a.release.size(), b.release.size());
  const auto by_release = a.truncated(parts).release <=> b.truncated(parts).release;
  return std::is_neq(by_release) ? by_release : suffix_key(a) <=> suffix_key(b);
}

VersionRange::VersionRange(std::string_view text) : text_(trim(text)) {
  static const Pattern syntax(R"(^(~=|==|!=|<=|>=|<|>)\s*([^+]*?)(\.\*)?$)");
  for (const std::string& part : split(text, ',')) {
    const std::string clause = trim(part);
    if (Version::parse(clause) && clause.find('+') == std::string::npos) {
      throw UsageError(
          fmt::format(R"("{0}" needs a comparison, as in ">={0}" or "=={0}.*")", clause));
    }
    const Strings group = syntax.groups_in(clause).value_or(Strings(3));
    const std::optional<Version> bound = Version::parse(group[1]);
    const bool wildcard = !group[2].empty();
    if (!bound ||
        (wildcard && (bound->base() != *bound || (group[0] != "==" && group[0] != "!="))) ||
        (group[0] == "~=" && bound->release.size() < 2)) {
      throw UsageError(fmt::format(R"("{}" is not a version range such as ">=2.8, <2.12")", text_));
    }
    clauses_.push_back({.comparison = group[0], .bound = *bound, .wildcard = wildcard});
  }
}

bool VersionRange::contains(const Version& version) const {
  return std::ranges::all_of(clauses_, [&](const Clause& each) { return each.allows(version); });
}

bool VersionRange::Clause::allows(const Version& version) const {
  const size_t parts = bound.release.size();
  const bool equal = (wildcard ? version.truncated(parts) : version) == bound;
  const bool same_release = version.base() == bound.base();
  if (comparison == "==") return equal;
  if (comparison == "!=") return !equal;
  if (comparison == ">=") return version >= bound;
  if (comparison == "<=") return version <= bound;
  if (comparison == "~=") {
    return version >= bound && version.truncated(parts - 1) == bound.truncated(parts - 1);
  }
  // "<2.12" leaves out 2.12's own pre-releases, and ">2.12" its post-releases.
  if (comparison == "<") {
    return version < bound && (!same_release || !version.is_prerelease() || bound.is_prerelease());
  }
  return version > bound && (!same_release || !version.post || bound.post);
}

}  // namespace torchrepro
