// A capped file keeps the start and the end of its input, and drops the middle.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace torchrepro::supervisor {

class CappedFile {
 public:
  // Appends to an existing file, and keeps `half` bytes of each end. An empty path keeps nothing.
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
