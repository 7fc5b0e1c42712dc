// Files, locks and temporary folders. Failures throw Error, naming the path and the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "util/path.hpp"

namespace torchrepro {

// Throws "cannot ACTION: what errno means".
[[noreturn]] void throw_errno(const std::string& action);

class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(const fs::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

// Two connected local sockets of this type.
std::pair<Descriptor, Descriptor> socket_pair(int type);

// From `offset` to the end.
std::string read_file(const fs::path& path, size_t offset = 0);

// Reads a text file that a user may have saved in any editor or shell. See decode_text().
std::string read_text(const fs::path& path);

// At most the last `bytes`; "" if there is no such file.
std::string read_tail(const fs::path& path, size_t bytes);

// Makes missing folders. A reader sees the old content or the new, never a part.
void write_file(const fs::path& path, std::string_view content);

void append_to_file(const fs::path& path, std::string_view content);

void make_folders(const fs::path& path);

// Sets the modification time to now.
void touch(const fs::path& path);

// Absolute and tidy, with symbolic links kept: a venv's python is one.
fs::path absolute_path(const fs::path& path);

// A new folder in the system's temporary folder, removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Holds between processes and between threads, and ends with its process however that ends.
class FileLock {
 public:
  enum class Mode { kShared, kExclusive };

  // Waits for the lock. If it has to, it first calls `on_wait`.
  static FileLock acquire(const fs::path& path, Mode mode,
                          const std::function<void()>& on_wait = {});
  static std::optional<FileLock> try_acquire(const fs::path& path, Mode mode);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}
  Descriptor file_;
};

}  // namespace torchrepro
