// Converts a text file to UTF-8 piece by piece, so that it need not fit in memory.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace torchrepro {

// A byte-order mark in the first piece gives the encoding, and is dropped. Text without one is read
// as UTF-8. Invalid bytes become U+FFFD. A piece may end in the middle of a character.
class TextDecoder {
 public:
  std::string decode(std::string_view bytes, bool is_last);

 private:
  std::shared_ptr<UConverter> converter_;
};

// Decodes the whole content of a file.
std::string decode_text(std::string_view bytes);

}  // namespace torchrepro
