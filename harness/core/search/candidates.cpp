#include "search/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

bool is_older(const ResolvedTorch& a, const ResolvedTorch& b) { return a.version < b.version; }

void keep_between(Choices& choices, const Version& older, const Version& newer) {
  std::erase_if(choices, [&](const ResolvedTorch& each) {
    return each.version <= older || each.version >= newer;
  });
}

Choices newest_of_each_minor(const Choices& releases) {
  Choices newest;
  for (const ResolvedTorch& choice : releases) {
    if (!newest.empty() && newest.back().version.truncated(2) == choice.version.truncated(2))
      newest.pop_back();
    newest.push_back(choice);
  }
  return newest;
}

// Returns a request for every version between the ends. It names a source if both ends name it.
TorchRequest all_between(const TorchRequest& good, const TorchRequest& bad, const Version& a,
                         const Version& b) {
  if (good.kind == TorchRequest::Kind::kNightlies && bad.kind == good.kind) return every_nightly();
  const Version first = std::min(a, b).truncated(2);
  const Version last = std::max(a, b).truncated(2);
  TorchRequest range{.text = first.text() + ".." + last.text(),
                     .kind = TorchRequest::Kind::kMinors,
                     .first = first,
                     .last = last};
  if (good.source == bad.source) range.source = good.source;
  return range;
}

}  // namespace

Choices Candidates::everything(const TorchRequest& request) {
  const Choices all = everything_in(request, *version_index_);
  if (const std::string problem = outage(request, *version_index_); !problem.empty()) {
    has_outage_ = true;
    static const Pattern retry(R"(\n *WARNING: Retrying \(Retry\(total=[1-9].*)");
    add_once(warnings_,
             "Some versions may be missing from the search: " + retry.erase_from(problem));
  }
  if (request.kind == TorchRequest::Kind::kMinors && !request.source) has_asked_ = true;
  for (const ResolvedTorch& choice : all) add_once(known_, choice.version);
  return all;
}

Choices Candidates::listed_by_limits(const VersionAt& version_at) {
  Choices listed;
  for (const TorchRequest& request : limits_) {
    Choices more = request.is_range() ? everything(request) : resolve(request, *version_index_);
    if (request.is_range() && request.kind == TorchRequest::Kind::kMinors)
      more = newest_of_each_minor(more);
    for (ResolvedTorch& choice : more) {
      // An unavailable version keeps its place, and is reported as unusable if it is probed.
      const Version place = listed.empty() ? Version{} : listed.back().version;
      if (request.kind == TorchRequest::Kind::kPath)
        choice.version = version_at(choice).value_or(place);
      if (!choice.error.empty())
        choice.version = request.first.release.empty() ? place : request.first;
      const auto same = [&choice](const ResolvedTorch& other) { return choice.is_same_as(other); };
      if (std::ranges::none_of(listed, same)) listed.push_back(choice);
    }
  }
  return listed;
}

// Replaces a missing nightly with the next one outwards if possible, so the boundary stays inside.
ResolvedTorch Candidates::nearest_nightly(const TorchRequest& request, const TorchRequest& other,
                                          bool is_good) {
  const Choices all = everything(every_nightly());
  if (all.empty()) throw Error(resolve(request, *version_index_).front().error);
  auto later = std::ranges::find_if(all, [&request](const ResolvedTorch& choice) {
    return date_of(choice.version) >= request.first_date;
  });
  bool is_older = is_good;  // This guess is kept if the other end is a path.
  if (other.kind == TorchRequest::Kind::kNightlies) {
    is_older = request.first_date < other.first_date;
  } else if (other.kind != TorchRequest::Kind::kPath && later != all.end()) {
    is_older = later->version < other.first;
  }
  const bool is_available = later != all.end() && request.covers(later->version);
  if (!is_available && (later == all.end() || (is_older && later != all.begin()))) --later;
  if (!is_available && request.first_date != kLatestNightly) {
    warnings_.push_back(
        fmt::format("{} is not available; the search uses {} instead", request.text, later->label));
  }
  return *later;
}

ResolvedTorch Candidates::resolve_end(const TorchRequest& request, const Choices& listed,
                                      const VersionAt& version_at) {
  const ResolvedTorch* named = nullptr;
  for (const ResolvedTorch& choice : listed) {
    const bool is_it = request.kind == TorchRequest::Kind::kPath
                           ? choice.path == request.path
                           : choice.error.empty() && request.covers(choice.version) &&
                                 request.source.value_or(choice.source) == choice.source;
    if (is_it && (named == nullptr || is_older(*named, choice))) named = &choice;
  }
  ResolvedTorch end = named != nullptr ? *named : resolve(request, *version_index_).front();
  if (!end.error.empty()) throw Error(end.error);
  if (!end.warning.empty()) warnings_.push_back(end.warning);
  if (end.source != Source::kPath) return end;
  const std::optional<Version> version = version_at(end);
  if (!version)
    throw Error("the search cannot begin, because the torch at " + end.path.string() +
                " is unusable");
  end.version = *version;
  return end;
}

Candidates::Candidates(VersionIndex& version_index, const TorchRequest& good,
                       const TorchRequest& bad, std::vector<TorchRequest> limits,
                       const VersionAt& version_at)
    : version_index_(&version_index), limits_(std::move(limits)) {
  line_ = listed_by_limits(version_at);
  const auto end_of = [&](const TorchRequest& request, const TorchRequest& other) {
    return request.kind == TorchRequest::Kind::kNightlies
               ? nearest_nightly(request, other, &request == &good)
               : resolve_end(request, line_, version_at);
  };
  const ResolvedTorch good_end = end_of(good, bad);
  const ResolvedTorch bad_end = end_of(bad, good);
  if (good_end.is_same_as(bad_end)) throw UsageError("--good and --bad are both " + good_end.label);
  if (limits_.empty()) {
    if (good_end.version != bad_end.version)
      limits_ = {all_between(good, bad, good_end.version, bad_end.version)};
    line_ = listed_by_limits(version_at);
    keep_between(line_, std::min(good_end.version, bad_end.version),
                 std::max(good_end.version, bad_end.version));
  }
  const auto place_of = [this](const ResolvedTorch& end) {
    return std::ranges::find_if(line_, [&end](const auto& each) { return each.is_same_as(end); });
  };
  // Builds of one version stay in the order in which they were listed.
  if (place_of(good_end) == line_.end()) line_.insert(line_.begin(), good_end);
  if (place_of(bad_end) == line_.end()) line_.push_back(bad_end);
  std::stable_sort(line_.begin(), line_.end(), is_older);
  good_is_newer_ = place_of(good_end) > place_of(bad_end);
  line_ = good_is_newer_ ? Choices(place_of(bad_end), place_of(good_end) + 1)
                         : Choices(place_of(good_end), place_of(bad_end) + 1);
}

Choices Candidates::patches_between(const Version& older, const Version& newer) {
  std::map<Version, ResolvedTorch> found;
  for (const TorchRequest& request : limits_) {
    if (request.kind != TorchRequest::Kind::kMinors || !request.is_range()) continue;
    for (const ResolvedTorch& choice : everything(request)) found.emplace(choice.version, choice);
  }
  Choices patches;
  for (const auto& [version, choice] : found) patches.push_back(choice);
  keep_between(patches, older, newer);
  return patches;
}

Choices Candidates::nightlies_between(const Version& older, const Version& newer) {
  Choices nightlies = everything(every_nightly());
  keep_between(nightlies, older, newer);
  return nightlies;
}

std::optional<ResolvedTorch> Candidates::same_release_from(const Version& version, Source source) {
  const auto allows = [&](const TorchRequest& limit) {
    return limit.source.value_or(source) == source && limit.covers(version);
  };
  if (std::ranges::none_of(limits_, allows)) return std::nullopt;
  const ResolvedTorch build =
      resolve({.source = source, .first = version}, *version_index_).front();
  return build.error.empty() ? std::optional(build) : std::nullopt;
}

Strings Candidates::releases_between(const Version& older, const Version& newer) {
  std::vector<Version> versions = known_;
  append(versions, version_index_->installed(Source::kConda));
  // Version numbers are never skipped, so these exist whether or not a source has them.
  for (const Version& end : {older, newer}) {
    for (Version patch = end.truncated(3); patch.release[2]-- > 0;) versions.push_back(patch);
  }
  for (Version minor = newer.truncated(2); minor.release[1] >= 0; --minor.release[1]) {
    const auto is_its_patch = [&minor](const Version& each) {
      return !each.is_prerelease() && each.truncated(2) == minor;
    };
    if (std::ranges::none_of(versions, is_its_patch)) versions.push_back(minor);
  }
  std::sort(versions.begin(), versions.end());
  Strings between;
  for (const Version& version : versions) {
    if (older < version && version < newer && !version.is_prerelease())
      add_once(between, version.text());
  }
  return between;
}

}  // namespace torchrepro
