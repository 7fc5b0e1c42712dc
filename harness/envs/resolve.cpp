#include "envs/resolve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

using State = Listing::State;

// In order of preference.
std::vector<Source> sources_of(const Request& request) {
  if (request.source) return {*request.source};
  return {Source::kConda, Source::kPip};
}

std::string title_of(Source source) {
  return source == Source::kConda ? "conda-forge" : "the pip index";
}

Choice choose(Source source, const Version& version) {
  return {.label = version.text(), .source = source, .version = version};
}

// Says what each source does offer, or why that is unknown.
Choice refuse(const Request& request, const std::string& label, Offers& offers) {
  const Version oldest_shown = std::min(request.first.truncated(2), Version{.release = {2, 6}});
  std::string error = fmt::format("torch {} cannot be installed.", label);
  for (const Source source : sources_of(request)) {
    const Listing& listing = offers.on_offer(source);
    Strings shown;
    for (const Version& each : std::set(listing.versions.begin(), listing.versions.end())) {
      if (each >= oldest_shown) shown.push_back(each.text());
    }
    error += listing.state == State::kAnswered
                 ? fmt::format("\nOn offer from {}: {}.", title_of(source),
                               shown.empty() ? "nothing as new" : join(shown, ", "))
                 : fmt::format("\nNot known for {}: {}", title_of(source), listing.problem);
  }
  if (!request.source && offers.on_offer(Source::kConda).state == State::kFailed) {
    error += fmt::format("\nTo use the pip index alone, ask for pip:{}.", request.text);
  }
  return {.label = label, .error = error};
}

Choice resolve_exact(const Request& request, Offers& offers) {
  // An outage at conda-forge must not turn into a download of several gigabytes from elsewhere.
  bool may_download = true;
  for (const Source source : sources_of(request)) {
    if (contains(offers.installed(source), request.first)) return choose(source, request.first);
    if (!may_download) break;
    const Listing& listing = offers.on_offer(source);
    if (contains(listing.versions, request.first)) return choose(source, request.first);
    may_download = listing.state != State::kFailed;
  }
  return refuse(request, request.first.text(), offers);
}

// By minor release. Where versions are equal the earlier source keeps its place.
std::map<Version, Choice> newest_patches(const Request& request, Offers& offers) {
  std::map<Version, Choice> newest;
  bool may_download = true;
  for (const Source source : sources_of(request)) {
    const Listing& listing = offers.on_offer(source);
    std::vector<Version> versions = offers.installed(source);
    if (may_download)
      versions.insert(versions.end(), listing.versions.begin(), listing.versions.end());
    may_download = listing.state != State::kFailed;
    for (const Version& version : versions) {
      if (!request.covers(version)) continue;
      const auto [entry, added] = newest.emplace(version.truncated(2), choose(source, version));
      if (!added && version > entry->second.version) entry->second = choose(source, version);
    }
  }
  return newest;
}

// Why a source that the machine uses could not be asked; "" if all could.
std::string outage(const Request& request, Offers& offers) {
  for (const Source source : sources_of(request)) {
    if (offers.on_offer(source).state == State::kFailed) return offers.on_offer(source).problem;
  }
  return "";
}

std::vector<Choice> resolve_minors(const Request& request, Offers& offers) {
  std::map<Version, Choice> columns = newest_patches(request, offers);
  const Version first = request.first.truncated(2);
  const std::string problem = outage(request, offers);
  if (request.last && request.last->truncated(2) == first) {
    if (columns.empty()) return {refuse(request, request.text, offers)};
    Choice only = columns.begin()->second;
    if (!problem.empty()) {
      only.warning =
          fmt::format("{} may not be the newest {}: {}", only.label, first.text(), problem);
    }
    return {only};
  }
  // A matrix that is silently shorter would pass for a green one.
  if (!problem.empty() || columns.empty()) return {refuse(request, request.text, offers)};

  const Version newest = columns.rbegin()->first;
  for (Version minor = columns.begin()->first; minor < newest; ++minor.release[1]) {
    if (minor.release[0] != newest.release[0]) break;
    columns.try_emplace(minor, Choice{.label = minor.text(),
                                      .gap = "no build of torch " + minor.text() + " is on offer"});
  }
  for (const Version& end : {first, request.last.value_or(newest).truncated(2)}) {
    if (!columns.contains(end)) columns.emplace(end, refuse(request, end.text(), offers));
  }
  std::vector<Choice> choices;
  choices.reserve(columns.size());
  for (const auto& [minor, choice] : columns) choices.push_back(choice);
  return choices;
}

}  // namespace

std::vector<Choice> resolve(const Request& request, Offers& offers) {
  if (request.kind == Request::Kind::kPath) return {{.label = request.text, .path = request.path}};
  if (request.kind == Request::Kind::kExact) return {resolve_exact(request, offers)};
  return resolve_minors(request, offers);
}

}  // namespace torchrepro
