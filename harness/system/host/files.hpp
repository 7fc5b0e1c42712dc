// Reads and writes files, and manages locks and temporary folders. A failure throws an Error that
// names the path and the cause.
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

// Throws an Error that reads "cannot ACTION: ", followed by the text for errno.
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

// Returns two connected Unix sockets of this type.
std::pair<Descriptor, Descriptor> socket_pair(int type);

// Reads from `offset` to the end of the file.
std::string read_file(const fs::path& path, size_t offset = 0);

// Reads a text file that a user may have saved in any editor or shell. See decode_text().
std::string read_text(const fs::path& path);

// Reads as read_text() does, but a failure is a UsageError, because the user named the file.
std::string read_user_file(const fs::path& path);

// Reads at most the last `bytes` of a file. Returns "" if there is no such file.
std::string read_tail(const fs::path& path, size_t bytes);

// Replaces a file atomically, so that no reader sees a part of it. It makes missing folders.
void write_file(const fs::path& path, std::string_view content);

void append_to_file(const fs::path& path, std::string_view content);

void make_folders(const fs::path& path);

// Sets the modification time to now.
void touch(const fs::path& path);

// Returns an absolute, normalised path. Symbolic links are kept, because a venv's python is one.
fs::path absolute_path(const fs::path& path);

// Makes a folder in the system's temporary folder. The destructor removes it and its contents.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

  // Returns the folder, which someone else must then remove.
  fs::path release() { return std::exchange(path_, {}); }

 private:
  fs::path path_;
};

// A file lock works between processes and between threads. It is released however its process ends.
class FileLock {
 public:
  enum class Mode { kShared, kExclusive };

  // Waits for the lock. If the lock is taken, it calls `on_wait` once before waiting.
  static FileLock acquire(const fs::path& path, Mode mode,
                          const std::function<void()>& on_wait = {});
  static std::optional<FileLock> try_acquire(const fs::path& path, Mode mode);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}
  Descriptor file_;
};

}  // namespace torchrepro
