#include "host/file_hash.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <set>

#include "host/files.hpp"
#include "host/locations.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

using Visit = std::function<void(const std::string& path, const struct stat& file)>;

int64_t nanoseconds(const timespec& time) { return (time.tv_sec * 1'000'000'000) + time.tv_nsec; }

// The walk uses system calls, because std::filesystem is several times slower over 30,000 files.
class Walk {
 public:
  Walk(const Strings& paths, Visit visit) : visit_(std::move(visit)) {
    for (const fs::path& excluded : {results_folder(), cache_folder()}) {
      if (struct stat folder{}; stat(excluded.c_str(), &folder) == 0)
        excluded_.insert(identity(folder));
    }
    for (const std::string& path : paths) {
      path_ = path;
      visit_entry(AT_FDCWD, path.c_str());
    }
  }

 private:
  using Identity = std::pair<dev_t, ino_t>;
  static Identity identity(const struct stat& file) { return {file.st_dev, file.st_ino}; }

  void visit_entry(int parent, const char* name) {
    struct stat file{};
    if (fstatat(parent, name, &file, 0) != 0) return;
    if (S_ISREG(file.st_mode)) visit_(path_, file);
    if (!S_ISDIR(file.st_mode) || (parent != AT_FDCWD && excluded_.contains(identity(file))) ||
        !seen_.insert(identity(file)).second) {
      return;
    }
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(
        fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), closedir);
    const size_t length = path_.size();
    while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
      if (is_skipped(entry->d_name)) continue;
      (path_ += '/') += entry->d_name;
      visit_entry(dirfd(folder.get()), entry->d_name);
      path_.resize(length);
    }
  }

  static bool is_skipped(const char* name) {
    return std::strcmp(name, ".") == 0 || std::strcmp(name, "..") == 0 ||
           std::strcmp(name, "__pycache__") == 0 || std::strcmp(name, ".git") == 0;
  }

  Visit visit_;
  std::string path_;
  std::set<Identity> excluded_;
  std::set<Identity> seen_;
};

uint64_t stamp(const struct stat& file) {
  const std::array<int64_t, 3> facts = {file.st_size, nanoseconds(file.st_mtim),
                                        static_cast<int64_t>(file.st_ino)};
  return XXH3_64bits(facts.data(), sizeof facts);
}

// The hashes are summed, because a folder lists its files in no fixed order.
template <typename Hash>
std::string sum_over(const Strings& paths, Hash hash) {
  uint64_t sum = 0;
  const Walk walk(paths, [&](const std::string& path, const struct stat& file) {
    sum += XXH3_64bits_withSeed(path.data(), path.size(), hash(path, file));
  });
  return std::to_string(sum);
}

}  // namespace

std::string hash_file_metadata(const Strings& paths) {
  return sum_over(paths, [](const std::string&, const struct stat& file) { return stamp(file); });
}

std::string hash_file_contents(const Strings& paths) {
  return sum_over(paths, [](const std::string& path, const struct stat& file) -> uint64_t {
    constexpr off_t kMaxBytesToRead = 4U << 20U;
    const uint64_t metadata_hash = stamp(file) + nanoseconds(file.st_ctim);
    if (file.st_size > kMaxBytesToRead) return metadata_hash;
    try {
      const std::string content = read_file(path);
      return XXH3_64bits_withSeed(content.data(), content.size(), file.st_mode);
    } catch (const Error&) {
      return metadata_hash;
    }
  });
}

int64_t file_clock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return nanoseconds(now);
}

bool changed_since(const Strings& paths, int64_t time) {
  bool changed = false;
  const Walk walk(paths, [&](const std::string&, const struct stat& file) {
    changed = changed || nanoseconds(file.st_ctim) > time;
  });
  return changed;
}

}  // namespace torchrepro
