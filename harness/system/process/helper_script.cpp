#include "process/helper_script.hpp"

#include <sys/socket.h>

#include <cstdint>

#include "supervisor/protocol.hpp"

namespace torchrepro {

HelperScript::HelperScript(const Command& command) {
  auto [ours, theirs] = socket_pair(SOCK_STREAM);
  const timeval timeout = {.tv_sec = 120};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(ours.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
  process_ = std::make_unique<Child>(
      command, Streams{.output = scratch_.path() / "output", .input = theirs.get()});
  socket_ = std::move(ours);
}

std::optional<std::string> HelperScript::exchange(const std::string& request) {
  uint64_t size = request.size();
  if (supervisor::send_all(socket_.get(), &size, sizeof size) &&
      supervisor::send_all(socket_.get(), request.data(), request.size()) &&
      supervisor::receive_all(socket_.get(), &size, sizeof size)) {
    std::string answer(size, '\0');
    if (supervisor::receive_all(socket_.get(), answer.data(), answer.size())) return answer;
  }
  process_->kill();
  return std::nullopt;
}

std::string HelperScript::last_words() const {
  const std::string printed = last_lines(read_tail(scratch_.path() / "output", 4096), 1);
  return printed.empty() ? "it gave no answer" : printed;
}

}  // namespace torchrepro
