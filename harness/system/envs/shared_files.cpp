#include "envs/shared_files.hpp"

#include <fstream>
#include <string>

#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr size_t kSmallestSharedBytes = 1U << 20U;

bool have_equal_content(const fs::path& first, const fs::path& second) {
  std::ifstream one(first, std::ios::binary);
  std::ifstream other(second, std::ios::binary);
  std::string ones(kSmallestSharedBytes, '\0');
  std::string others = ones;
  while (one && other && ones == others) {
    one.read(ones.data(), std::ssize(ones));
    other.read(others.data(), std::ssize(others));
  }
  return one.eof() && other.eof() && ones == others;
}

// Returns whether the two are one file now. The other's environment may be removed at any moment.
bool link_if_identical(const fs::path& file, const fs::path& other) {
  std::error_code failure;
  if (fs::equivalent(file, other, failure)) return true;
  const fs::file_status kind = fs::symlink_status(other, failure);
  if (!fs::is_regular_file(kind) || kind.permissions() != fs::status(file).permissions() ||
      fs::file_size(other, failure) != fs::file_size(file) || !have_equal_content(file, other))
    return false;
  const fs::path link = file.string() + ".torchrepro-link";
  fs::create_hard_link(other, link, failure);
  if (!failure) fs::rename(link, file);
  return !failure;
}

}  // namespace

void share_identical_files(const fs::path& site, const std::vector<fs::path>& others) {
  std::vector<fs::path> large;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(site)) {
    if (fs::is_regular_file(entry.symlink_status()) && entry.file_size() >= kSmallestSharedBytes)
      large.push_back(entry.path());
  }
  for (const fs::path& file : large) {
    throw_if_interrupted();
    for (const fs::path& other : others) {
      if (link_if_identical(file, other / file.lexically_relative(site))) break;
    }
  }
}

}  // namespace torchrepro
