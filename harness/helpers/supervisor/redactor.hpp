// Replaces secrets in a stream of bytes, so that they never reach a log on disk.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace torchrepro::supervisor {

class Redactor {
 public:
  // Each of the `secrets` ends with kEndOfSecret.
  explicit Redactor(std::string_view secrets);

  // Returns what can be written now. Bytes that may be the start of a secret are held back.
  std::string add(std::string_view bytes);

  // Returns what was held back.
  std::string finish();

 private:
  std::vector<std::string> secrets_;
  std::string held_;
};

}  // namespace torchrepro::supervisor
