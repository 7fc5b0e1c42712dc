#include "bench/desk.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace torchrepro {
namespace {

bool is_readable(const Descriptor& socket, int milliseconds) {
  throw_if_interrupted();
  pollfd watched = {.fd = socket.get(), .events = POLLIN};
  return poll(&watched, 1, milliseconds) > 0;
}

// A rank that hangs is ended by its cell's timeout.
std::optional<Json> read_message(const Descriptor& line) {
  std::string text;
  while (!text.ends_with('\n')) {
    if (!is_readable(line, 500)) continue;
    std::array<char, 4096> block{};
    const ssize_t got = recv(line.get(), block.data(), block.size(), 0);
    if (got <= 0) return std::nullopt;
    text.append(block.data(), got);
  }
  return Json::parse(valid_utf8(text));
}

}  // namespace

Desk::Desk()
    : opened_folder_(folder_.path(), O_RDONLY),
      address_(folder_.path() / "desk"),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (address_.size() >= sizeof address.sun_path)
    address_ = fmt::format("/proc/{}/fd/{}/desk", getpid(), opened_folder_.get());
  address_.copy(address.sun_path, address_.size());
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw_errno("listen at " + address_);
  }
}

std::optional<std::string> Desk::receive() {
  if (!is_readable(listener_, 10)) return std::nullopt;
  Descriptor line(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(line.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    throw_errno("take a rank's call");
  const std::optional<Json> greeting = read_message(line);
  if (!greeting) return std::nullopt;
  const std::string name = greeting->at("name");
  if (!callers_.empty() && name != name_) {
    throw Error(fmt::format(
        R"(one rank reached the benchmark "{}" and another "{}"; all must call bench alike)", name_,
        name));
  }
  name_ = name;
  ranks_ = greeting->at("ranks");
  callers_.push_back({.line = std::move(line), .pid = peer.pid});
  return callers_.size() >= ranks_ ? std::optional(name) : std::nullopt;
}

std::string Desk::describe_waiting() const {
  if (callers_.empty()) return "";
  return fmt::format(R"(only {} of {} ranks reached the benchmark "{}"; all must call bench alike)",
                     callers_.size(), ranks_, name_);
}

std::optional<Desk::Answer> Desk::ask(const std::string& order) {
  const std::string text = order + "\n";
  for (const Caller& caller : callers_)
    send(caller.line.get(), text.data(), text.size(), MSG_NOSIGNAL);
  signal_all(SIGCONT);
  Answer largest;
  for (const Caller& caller : callers_) {
    const std::optional<Json> answer = read_message(caller.line);
    if (!answer) return std::nullopt;
    for (const auto& [key, value] : answer->items())
      largest[key] = std::max(largest[key], value.get<double>());
  }
  signal_all(SIGSTOP);
  return largest;
}

// A process that has ended has closed its line, and its number may be another's by now.
void Desk::signal_all(int signal_number) const {
  for (const Caller& caller : callers_) {
    pollfd watched = {.fd = caller.line.get(), .events = POLLRDHUP};
    if (caller.pid > 0 && poll(&watched, 1, 0) == 0) kill(caller.pid, signal_number);
  }
}

void Desk::release() {
  signal_all(SIGCONT);
  callers_.clear();
}

}  // namespace torchrepro
