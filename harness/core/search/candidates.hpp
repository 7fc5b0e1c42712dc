// Lists the versions that a bisection may try at each stage.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "resolve/resolve.hpp"

namespace torchrepro {

using Choices = std::vector<ResolvedTorch>;

// Every list that this class returns has the oldest version first.
class Candidates {
 public:
  // Returns the version of the torch at a path, if it can be imported.
  using VersionAt = std::function<std::optional<Version>(const ResolvedTorch&)>;

  // `limits` comes from `--torch`. Throws Error for an end that is not available, and UsageError if
  // both ends are the same environment.
  Candidates(VersionIndex& version_index, const TorchRequest& good, const TorchRequest& bad,
             std::vector<TorchRequest> limits, const VersionAt& version_at);

  // Returns the candidates of the first stage: the ends, and between them each minor release, or
  // whatever the limits name. Between two nightlies, the candidates are nightlies.
  [[nodiscard]] const Choices& first_stage() const { return line_; }
  [[nodiscard]] bool good_is_newer() const { return good_is_newer_; }

  Choices patches_between(const Version& older, const Version& newer);
  Choices nightlies_between(const Version& older, const Version& newer);

  // Returns the same release from `source`, if that source has it and the limits allow it.
  std::optional<ResolvedTorch> same_release_from(const Version& version, Source source);

  // Lists the known releases between two versions, such as "2.11", whatever the limits are.
  Strings releases_between(const Version& older, const Version& newer);

  // Whether `releases_between` can miss a patch of the older release.
  [[nodiscard]] bool may_miss_patches() const { return !has_asked_ || has_outage_; }

  [[nodiscard]] const Strings& warnings() const { return warnings_; }

 private:
  ResolvedTorch resolve_end(const TorchRequest& request, const Choices& listed,
                            const VersionAt& version_at);
  ResolvedTorch nearest_nightly(const TorchRequest& request, const TorchRequest& other,
                                bool is_good);
  Choices everything(const TorchRequest& request);
  Choices listed_by_limits(const VersionAt& version_at);

  VersionIndex* version_index_;
  std::vector<TorchRequest> limits_;
  Choices line_;
  bool good_is_newer_ = false;
  bool has_asked_ = false;
  bool has_outage_ = false;
  std::vector<Version> known_;
  Strings warnings_;
};

}  // namespace torchrepro
