#include "supervisor/redactor.hpp"

#include <algorithm>
#include <utility>

#include "supervisor/protocol.hpp"

namespace torchrepro::supervisor {

Redactor::Redactor(std::string_view secrets) {
  for (size_t end = 0; (end = secrets.find(kEndOfSecret)) != std::string_view::npos;) {
    if (end > 0) secrets_.emplace_back(secrets.substr(0, end));
    secrets.remove_prefix(end + 1);
  }
}

std::string Redactor::add(std::string_view bytes) {
  constexpr std::string_view kMask = "****";
  std::string text = std::exchange(held_, "").append(bytes);
  for (const std::string& secret : secrets_) {
    for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += kMask.size())
      text.replace(at, secret.size(), kMask);
  }
  size_t held = 0;
  for (const std::string_view secret : secrets_) {
    for (size_t length = std::min(secret.size() - 1, text.size()); length > held; --length) {
      if (text.ends_with(secret.substr(0, length))) held = length;
    }
  }
  held_ = text.substr(text.size() - held);
  text.resize(text.size() - held);
  return text;
}

std::string Redactor::finish() { return std::exchange(held_, ""); }

}  // namespace torchrepro::supervisor
