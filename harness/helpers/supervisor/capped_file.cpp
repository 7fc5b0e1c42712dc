#include "supervisor/capped_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace torchrepro::supervisor {

CappedFile::CappedFile(const std::string& path, size_t half) : half_(half) {
  if (path.empty()) return;
  file_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file_ < 0) error_ = errno;
}

CappedFile::~CappedFile() {
  if (file_ >= 0) close(file_);
}

void CappedFile::add(std::string_view bytes) {
  if (file_ < 0) return;
  const size_t for_head = std::min(bytes.size(), half_ - std::min(half_, total_));
  total_ += bytes.size();
  write_out(bytes.substr(0, for_head));
  tail_ += bytes.substr(for_head);
  if (tail_.size() > 4 * half_) tail_.erase(0, tail_.size() - half_);
}

int CappedFile::finish() {
  if (total_ > 2 * half_) {
    write_out("\n[torchrepro left out " + std::to_string(total_ - (2 * half_)) + " bytes]\n");
    tail_.erase(0, tail_.size() - half_);
  }
  write_out(tail_);
  return error_;
}

void CappedFile::write_out(std::string_view bytes) {
  while (!bytes.empty() && error_ == 0) {
    const ssize_t written = write(file_, bytes.data(), bytes.size());
    if (written < 0) {
      error_ = errno;
    } else {
      bytes.remove_prefix(written);
    }
  }
}

}  // namespace torchrepro::supervisor
