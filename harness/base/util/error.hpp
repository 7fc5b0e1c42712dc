// The harness's two exceptions. Each message says what is wrong, where, and what to do.
#pragma once

#include <stdexcept>

namespace torchrepro {

// The harness or the machine failed. This says nothing about torch.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line or a manifest is wrong.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace torchrepro
