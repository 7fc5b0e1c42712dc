// A file that keeps the first and the last of what it is given, however much that is.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace torchrepro::supervisor {

class CappedFile {
 public:
  // Keeps `half` bytes of each end. With an empty path it keeps nothing.
  CappedFile(const std::string& path, size_t half);
  CappedFile(const CappedFile&) = delete;
  CappedFile& operator=(const CappedFile&) = delete;
  ~CappedFile();

  // The head is written at once, and the tail by `finish`.
  void add(std::string_view bytes);

  // Returns the errno of the first write that failed, or 0.
  int finish();

 private:
  void write_out(std::string_view bytes);

  int file_ = -1;
  int error_ = 0;
  size_t half_;
  size_t total_ = 0;
  std::string tail_;
};

}  // namespace torchrepro::supervisor
