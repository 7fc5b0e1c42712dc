#include "host/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/text.hpp"
#include "util/text_decoder.hpp"

namespace torchrepro {
namespace {

void write_all(const fs::path& path, std::string_view content, int flags) {
  const Descriptor file(path, O_WRONLY | flags);
  while (!content.empty()) {
    const ssize_t written = write(file.get(), content.data(), content.size());
    if (written < 0) throw_errno("write " + path.string());
    content.remove_prefix(written);
  }
}

}  // namespace

void throw_errno(const std::string& action) {
  const int cause = errno;
  throw Error("cannot " + action + ": " + std::generic_category().message(cause));
}

Descriptor::Descriptor(const fs::path& path, int flags)
    : fd_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (fd_ < 0) throw_errno("open " + path.string());
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::pair<Descriptor, Descriptor> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string read_file(const fs::path& path, size_t offset) {
  const Descriptor file(path, O_RDONLY);
  if (offset > 0) lseek(file.get(), static_cast<off_t>(offset), SEEK_SET);
  std::string content;
  std::array<char, 65536> block{};
  while (const ssize_t got = read(file.get(), block.data(), block.size())) {
    if (got < 0) throw_errno("read " + path.string());
    content.append(block.data(), got);
  }
  return content;
}

std::string read_text(const fs::path& path) { return decode_text(read_file(path)); }

std::string read_user_file(const fs::path& path) {
  try {
    return read_text(path);
  } catch (const Error& problem) {
    throw UsageError(problem.what());
  }
}

std::string read_tail(const fs::path& path, size_t bytes) {
  std::error_code missing;
  const size_t size = fs::file_size(path, missing);
  return missing ? "" : read_file(path, size > bytes ? size - bytes : 0);
}

void write_file(const fs::path& path, std::string_view content) {
  make_folders(absolute_path(path).parent_path());
  // Renaming would replace a link, a pipe or /dev/stdout, where the caller meant to write to it.
  if (fs::is_symlink(path) || (fs::exists(path) && !fs::is_regular_file(path))) {
    write_all(path, content, O_CREAT | O_TRUNC);
    return;
  }
  const fs::path partial = path.string() + ".partial" + std::to_string(syscall(SYS_gettid));
  try {
    write_all(partial, content, O_CREAT | O_TRUNC);
    if (rename(partial.c_str(), path.c_str()) != 0) throw_errno("replace " + path.string());
  } catch (const Error&) {
    unlink(partial.c_str());
    throw;
  }
}

void append_to_file(const fs::path& path, std::string_view content) {
  write_all(path, content, O_CREAT | O_APPEND);
}

void make_folders(const fs::path& path) {
  std::error_code problem;
  fs::create_directories(path, problem);
  if (problem) throw Error("cannot make the folder " + path.string() + ": " + problem.message());
}

void touch(const fs::path& path) {
  std::error_code ignored;  // Only `env prune` reads the time, so a failure does no harm.
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

fs::path absolute_path(const fs::path& path) {
  const fs::path tidy = fs::absolute(path).lexically_normal();
  return tidy.has_filename() ? tidy : tidy.parent_path();
}

TempFolder::TempFolder() {
  std::string name = (absolute_path(fs::temp_directory_path()) / "torchrepro-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw_errno("make the temporary folder " + name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  make_folders(path.parent_path());
  Descriptor file(path, O_RDWR | O_CREAT);
  if (flock(file.get(), (mode == Mode::kShared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
    return FileLock(std::move(file));
  }
  if (errno != EWOULDBLOCK) throw_errno("lock " + path.string());
  return std::nullopt;
}

FileLock FileLock::acquire(const fs::path& path, Mode mode, const std::function<void()>& on_wait) {
  for (bool first = true;; first = false) {
    if (std::optional<FileLock> lock = try_acquire(path, mode)) return std::move(*lock);
    if (first && on_wait) on_wait();
    pause_briefly();
  }
}

}  // namespace torchrepro
