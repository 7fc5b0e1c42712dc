#include "types/torch_request.hpp"

#include <fmt/format.h>

namespace torchrepro {

int date_of(const Version& nightly) {
  constexpr int kOldest = 20000101;
  return nightly.dev.value_or(0) >= kOldest ? *nightly.dev : 0;
}

std::string date_text(int date) {
  return fmt::format("{}-{:02}-{:02}", date / 10000, date / 100 % 100, date % 100);
}

bool TorchRequest::is_range() const {
  if (kind == Kind::kNightlies) return first_date != last_date;
  return kind == Kind::kMinors && (!last || text.find("..") != std::string::npos);
}

bool TorchRequest::covers(const Version& version) const {
  if (kind == Kind::kNightlies) {
    return date_of(version) >= first_date && date_of(version) <= last_date;
  }
  if (kind != Kind::kMinors) return kind == Kind::kExact && version == first;
  return !version.is_prerelease() && version >= first &&
         (!last || version.truncated(last->release.size()) <= *last);
}

}  // namespace torchrepro
