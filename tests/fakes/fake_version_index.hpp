// A version index with fixed listings, for testing how versions are resolved without a network.
#pragma once

#include <map>

#include "resolve/resolve.hpp"

namespace torchrepro {

inline std::vector<Version> versions(const std::string& list) {
  std::vector<Version> parsed;
  for (const std::string& text : split(list, ' ')) parsed.push_back(Version::parse(text).value());
  return parsed;
}

struct FakeVersionIndex : VersionIndex {
  std::map<Source, Listing> listings = {
      {Source::kConda, {.versions = versions("2.5.1 2.6.0 2.7.0 2.7.1 2.8.0 2.10.0")}},
      {Source::kPip,
       {.versions = versions("2.6.0 2.7.1 2.8.0 2.8.1 2.9.0 2.10.0 2.11.0 2.12.0rc1")}},
      {Source::kNightly,
       {.versions = versions("2.11.0.dev20260101 2.11.0.dev20260104 2.12.0.dev20260105")}}};
  std::map<Source, std::vector<Version>> present;
  int questions = 0;

  const Listing& available(Source source) override {
    ++questions;
    return listings.at(source);
  }
  std::vector<Version> installed(Source source) override { return present[source]; }
};

}  // namespace torchrepro
