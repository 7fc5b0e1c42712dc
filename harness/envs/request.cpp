#include "envs/request.hpp"

#include <fmt/format.h>

#include "util/error.hpp"

namespace torchrepro {
namespace {

constexpr const char* kForms =
    "give 2.8, 2.8.0, 2.8..2.13, all, conda:2.8, pip:2.8.0, or the path of an environment";

Version parse_bound(const std::string& text, const Request& request) {
  const std::optional<Version> version = Version::parse(text);
  if (!version || version->release.size() < 2) {
    throw UsageError(fmt::format("\"{}\" is not a torch version; {}", request.text, kForms));
  }
  return *version;
}

Request parse_path(const std::string& text) {
  // The shell leaves a tilde alone after a comma.
  const std::string path = text.starts_with("~/") ? variable("HOME") + text.substr(1) : text;
  if (!fs::exists(path))
    throw UsageError("there is no torch at " + path + ": no such file or folder");
  return {.text = text, .kind = Request::Kind::kPath, .path = absolute_path(path)};
}

Request parse_request(const std::string& text) {
  if (text.starts_with("nightly:")) {
    throw UsageError("nightlies cannot be fetched by date; give the path of a nightly's wheel");
  }
  if (text.find('/') != std::string::npos) return parse_path(text);

  Request request{.text = text, .kind = Request::Kind::kMinors};
  std::string rest = text;
  for (const Source source : {Source::kConda, Source::kPip}) {
    if (!text.starts_with(name_of(source) + ":")) continue;
    request.source = source;
    rest = trim(text.substr(text.find(':') + 1));
  }
  const size_t dots = rest.find("..");
  if (rest == "all") {
    request.first = {.release = {2, 6}};
  } else if (!Version::parse(rest.substr(0, dots)) && fs::exists(text)) {
    return parse_path(text);
  } else if (dots != std::string::npos) {
    request.first = parse_bound(rest.substr(0, dots), request);
    const Version last = parse_bound(rest.substr(dots + 2), request);
    if (last < request.first.truncated(last.release.size())) {
      throw UsageError(
          fmt::format("the range {} runs backwards; put the older version first", text));
    }
    request.last = last;
  } else {
    request.first = parse_bound(rest, request);
    request.last = request.first;
    const bool minor = request.first.release.size() == 2 && request.first == request.first.base();
    if (!minor) request.kind = Request::Kind::kExact;
  }
  return request;
}

}  // namespace

bool Request::covers(const Version& version) const {
  if (kind != Kind::kMinors) return kind == Kind::kExact && version == first;
  return !version.is_prerelease() && version >= first &&
         (!last || version.truncated(last->release.size()) <= *last);
}

std::vector<Request> parse_requests(const Strings& lists) {
  std::vector<Request> requests;
  for (const std::string& list : lists) {
    const bool one_path =
        list.find('/') != std::string::npos && list.size() < 256 && fs::exists(list);
    for (const std::string& item : one_path ? Strings{list} : split(list, ',')) {
      if (!trim(item).empty()) requests.push_back(parse_request(trim(item)));
    }
  }
  if (requests.empty()) throw UsageError(fmt::format("no torch version is named; {}", kForms));
  return requests;
}

}  // namespace torchrepro
