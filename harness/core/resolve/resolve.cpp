#include "resolve/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

using State = Listing::State;

// Returns the sources to try, the preferred one first.
std::vector<Source> sources_of(const TorchRequest& request) {
  if (request.source) return {*request.source};
  if (date_of(request.first) != 0) return {Source::kPip, Source::kNightly};
  return {Source::kConda, Source::kPip};
}

std::string title_of(Source source) {
  return source == Source::kConda ? "conda-forge" : "the " + name_of(source) + " index";
}

ResolvedTorch choose(const TorchRequest& request, Source source, const Version& version) {
  return {.label = version.text(),
          .source = source,
          .version = version,
          .source_was_named = request.source.has_value()};
}

// Returns a column whose error lists each source's versions, or says why they are unknown.
ResolvedTorch unavailable(const TorchRequest& request, const std::string& label,
                          VersionIndex& version_index) {
  const Version oldest_shown = std::min(request.first.truncated(2), Version{.release = {2, 6}});
  std::string error = fmt::format("torch {} cannot be installed.", label);
  for (const Source source : sources_of(request)) {
    const Listing& listing = version_index.available(source);
    Strings shown;
    for (const Version& each : std::set(listing.versions.begin(), listing.versions.end())) {
      if (each >= oldest_shown) shown.push_back(each.text());
    }
    error += listing.state == State::kAnswered
                 ? fmt::format("\nOn offer from {}: {}.", title_of(source),
                               shown.empty() ? "no version that recent" : join(shown, ", "))
                 : fmt::format("\nThe versions of {} are unknown: {}", title_of(source),
                               listing.problem);
  }
  if (!request.source && version_index.available(Source::kConda).state == State::kFailed) {
    error += fmt::format("\nTo use the pip index alone, ask for pip:{}.", request.text);
  }
  return {.label = label, .error = error};
}

ResolvedTorch resolve_exact(const TorchRequest& request, VersionIndex& version_index) {
  // An outage at conda-forge must not turn into a download of several gigabytes from elsewhere.
  bool may_download = true;
  for (const Source source : sources_of(request)) {
    if (contains(version_index.installed(source), request.first))
      return choose(request, source, request.first);
    if (!may_download) break;
    const Listing& listing = version_index.available(source);
    if (contains(listing.versions, request.first)) return choose(request, source, request.first);
    may_download = listing.state != State::kFailed;
  }
  return unavailable(request, request.first.text(), version_index);
}

// Returns the newest patch of each minor release, keyed by that release.
std::map<Version, ResolvedTorch> newest_patches(const TorchRequest& request,
                                                VersionIndex& version_index) {
  std::map<Version, ResolvedTorch> newest;
  for (const ResolvedTorch& choice : everything_in(request, version_index)) {
    newest[choice.version.truncated(2)] = choice;
  }
  return newest;
}

std::vector<ResolvedTorch> resolve_nightlies(const TorchRequest& request,
                                             VersionIndex& version_index) {
  const std::vector<ResolvedTorch> all = everything_in(every_nightly(), version_index);
  const std::string problem = outage(request, version_index);
  std::vector<ResolvedTorch> chosen = everything_in(request, version_index);
  const bool latest = request.first_date == kLatestNightly;
  if (latest && !all.empty()) chosen = {all.back()};
  // A date can have two nightlies, on the day when torch's version number is raised.
  if (!request.is_range() && chosen.size() > 1) chosen = {chosen.back()};
  if (!chosen.empty() && (problem.empty() || !(latest || request.is_range()))) return chosen;

  std::string error = request.text + " cannot be installed.\n";
  if (!problem.empty()) return {{.label = request.text, .error = error + problem}};
  const auto later = std::find_if(all.begin(), all.end(), [&request](const ResolvedTorch& choice) {
    return date_of(choice.version) > request.first_date;
  });
  Strings nearest;
  if (later != all.begin()) nearest.push_back(date_text(date_of(std::prev(later)->version)));
  if (later != all.end()) nearest.push_back(date_text(date_of(later->version)));
  error += all.empty()
               ? "The index has no nightly of torch for this Python."
               : "Some nights have no build, and old builds expire. The nearest on offer: " +
                     join(nearest, ", ") + ".";
  return {{.label = request.text, .error = error}};
}

std::vector<ResolvedTorch> resolve_minors(const TorchRequest& request,
                                          VersionIndex& version_index) {
  std::map<Version, ResolvedTorch> columns = newest_patches(request, version_index);
  const Version first = request.first.truncated(2);
  const std::string problem = outage(request, version_index);
  if (request.last && request.last->truncated(2) == first) {
    if (columns.empty()) return {unavailable(request, request.text, version_index)};
    ResolvedTorch only = columns.begin()->second;
    if (!problem.empty()) {
      only.warning =
          fmt::format("{} may not be the newest {}: {}", only.label, first.text(), problem);
    }
    return {only};
  }
  // Fail the whole range: with versions silently missing, the matrix could wrongly look green.
  if (!problem.empty() || columns.empty())
    return {unavailable(request, request.text, version_index)};

  const Version newest = columns.rbegin()->first;
  for (Version minor = columns.begin()->first; minor < newest; ++minor.release[1]) {
    if (minor.release[0] != newest.release[0]) break;
    columns.try_emplace(minor,
                        ResolvedTorch{.label = minor.text(),
                                      .gap = "no build of torch " + minor.text() + " is on offer"});
  }
  for (const Version& end : {first, request.last.value_or(newest).truncated(2)}) {
    if (!columns.contains(end))
      columns.emplace(end, unavailable(request, end.text(), version_index));
  }
  std::vector<ResolvedTorch> choices;
  choices.reserve(columns.size());
  for (const auto& [minor, choice] : columns) choices.push_back(choice);
  return choices;
}

}  // namespace

std::vector<ResolvedTorch> unresolved_columns(const std::vector<TorchRequest>& requests) {
  Strings labels;
  for (const TorchRequest& request : requests) add_once(labels, request.text);
  std::vector<ResolvedTorch> choices;
  for (const std::string& label : labels) choices.push_back({.label = label});
  return choices;
}

TorchRequest every_nightly() {
  return {.text = "nightly:2000-01-01..latest",
          .kind = TorchRequest::Kind::kNightlies,
          .source = Source::kNightly,
          .first_date = 20000101,
          .last_date = kLatestNightly};
}

std::vector<ResolvedTorch> everything_in(const TorchRequest& request, VersionIndex& version_index) {
  std::map<Version, ResolvedTorch> found;
  bool may_download = true;
  for (const Source source : sources_of(request)) {
    const Listing& listing = version_index.available(source);
    std::vector<Version> versions = version_index.installed(source);
    if (may_download) append(versions, listing.versions);
    may_download = listing.state != State::kFailed;
    for (const Version& version : versions) {
      if (request.covers(version)) found.emplace(version, choose(request, source, version));
    }
  }
  std::vector<ResolvedTorch> choices;
  choices.reserve(found.size());
  for (const auto& [version, choice] : found) choices.push_back(choice);
  return choices;
}

std::string outage(const TorchRequest& request, VersionIndex& version_index) {
  for (const Source source : sources_of(request)) {
    if (version_index.available(source).state == State::kFailed)
      return version_index.available(source).problem;
  }
  return "";
}

std::vector<ResolvedTorch> resolve(const TorchRequest& request, VersionIndex& version_index) {
  if (request.kind == TorchRequest::Kind::kNightlies)
    return resolve_nightlies(request, version_index);
  if (request.kind == TorchRequest::Kind::kPath)
    return {{.label = request.text, .path = request.path}};
  if (request.kind == TorchRequest::Kind::kExact) return {resolve_exact(request, version_index)};
  return resolve_minors(request, version_index);
}

}  // namespace torchrepro
