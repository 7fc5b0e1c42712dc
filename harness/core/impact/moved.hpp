// Lists what differs between two environments, apart from torch itself.
#pragma once

#include <vector>

#include "types/environment.hpp"

namespace torchrepro {

struct MovedPart {
  std::string name;  // This is "python", or a package's name.
  std::string from;  // A side that lacks the package has "".
  std::string to;

  bool operator==(const MovedPart&) const = default;
};

struct MovedParts {
  std::vector<MovedPart> parts;
  std::string from_source;  // These two are set only if torch comes from two sources.
  std::string to_source;

  [[nodiscard]] bool empty() const { return parts.empty() && from_source.empty(); }

  // Whether something has moved that the old torch could be tried with. Its companions cannot be.
  [[nodiscard]] bool can_be_ruled_out() const;

  // Returns a text such as "python 3.12.11 to 3.13.5" for each part.
  [[nodiscard]] Strings describe() const;
};

// `installed` has the version of every package that the environment can import, by its name.
struct InstalledPackages {
  EnvironmentFacts facts;
  Variables installed;
};

// A package that only one side has counts only if it is one of the target's dependencies. The
// others came with torch.
MovedParts moved_between(const InstalledPackages& before, const InstalledPackages& after);

}  // namespace torchrepro
