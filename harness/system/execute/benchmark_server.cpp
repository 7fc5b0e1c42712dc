#include "execute/benchmark_server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "types/probe_counts.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace torchrepro {

bool BenchmarkServer::is_readable(const Descriptor& socket) {
  constexpr double kMaxPollSeconds = 1;  // A longer poll means that the harness itself was stopped.
  throw_if_interrupted();
  const double began = monotonic_seconds();
  pollfd watched = {.fd = socket.get(), .events = POLLIN};
  const bool answer = poll(&watched, 1, 20) > 0;
  time_used_ += std::min(monotonic_seconds() - began, kMaxPollSeconds);
  return answer;
}

// A refused process goes on with its program. Returns whether there was one.
bool BenchmarkServer::refuse_waiting_processes() {
  bool has_refused = false;
  pollfd watched = {.fd = listener_.get(), .events = POLLIN};
  while (poll(&watched, 1, 0) > 0) {
    const Descriptor refused(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (refused.get() < 0) throw_errno("accept a rank's connection");
    has_refused = true;
  }
  return has_refused;
}

void BenchmarkServer::reset() {
  refuse_waiting_processes();
  met_another_loop_ = false;
  time_used_ = 0;
}

// This has no timeout, because the cell's timeout ends a rank that hangs.
std::optional<std::string> BenchmarkServer::read_line(const Descriptor& socket) {
  std::string text;
  while (!text.ends_with('\n')) {
    // The timed loop may be waiting for the other one.
    if (waits_in_loop() && refuse_waiting_processes()) met_another_loop_ = true;
    if (!is_readable(socket)) {
      // A process that was being forked when its group was stopped can miss the first SIGCONT.
      signal_all(SIGCONT);
      continue;
    }
    std::array<char, 4096> block{};
    const ssize_t got = recv(socket.get(), block.data(), block.size(), 0);
    if (got <= 0) return std::nullopt;
    text.append(block.data(), got);
  }
  return valid_utf8(text);
}

BenchmarkServer::BenchmarkServer()
    : opened_folder_(folder_.path(), O_RDONLY),
      address_(folder_.path() / "bench"),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (address_.size() >= sizeof address.sun_path)
    address_ = fmt::format("/proc/{}/fd/{}/bench", getpid(), opened_folder_.get());
  address_.copy(address.sun_path, address_.size());
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw_errno("listen at " + address_);
  }
}

std::optional<std::string> BenchmarkServer::receive() {
  if (!is_readable(listener_)) return std::nullopt;
  Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    throw_errno("accept a rank's connection");
  const std::optional<std::string> text = read_line(socket);
  if (!text) return std::nullopt;
  const Json greeting = Json::parse(*text);
  const std::string name = greeting.at("name");
  if (!connections_.empty() && name != name_) {
    throw Error(fmt::format(R"(one rank reached the benchmark "{}" and another "{}"; )"
                            "every rank must make the same calls to bench",
                            name_, name));
  }
  name_ = name;
  ranks_ = greeting.at("ranks");
  is_loop_ = greeting.value("loop", false);
  connections_.push_back({.socket = std::move(socket), .pid = peer.pid});
  return connections_.size() >= ranks_ ? std::optional(name) : std::nullopt;
}

std::string BenchmarkServer::describe_waiting() const {
  if (connections_.empty()) return "";
  if (is_loop_) {
    return fmt::format("only {} of {} ranks updated an optimiser; try --time process",
                       connections_.size(), ranks_);
  }
  return fmt::format(R"(only {} of {} ranks reached the benchmark "{}"; )"
                     "every rank must make the same calls to bench",
                     connections_.size(), ranks_, name_);
}

std::optional<BenchmarkServer::Answer> BenchmarkServer::ask(const std::string& request) {
  const std::optional<std::vector<Json>> answers = ask_each(request);
  if (!answers) return std::nullopt;
  Answer largest;
  for (const Json& answer : *answers) {
    for (const auto& [key, value] : answer.items())
      largest[key] = std::max(largest[key], value.get<double>());
  }
  return largest;
}

std::optional<std::vector<Json>> BenchmarkServer::ask_each(const std::string& request) {
  const std::string text = request + "\n";
  for (const Connection& connection : connections_)
    send(connection.socket.get(), text.data(), text.size(), MSG_NOSIGNAL);
  signal_all(SIGCONT);
  const double used_before = time_used_;
  std::vector<Json> answers;
  for (const Connection& connection : connections_) {
    const std::optional<std::string> line = read_line(connection.socket);
    if (!line) {
      is_loop_ = false;
      return std::nullopt;
    }
    answers.push_back(Json::parse(*line));
  }
  time_used_ = used_before;
  signal_all(SIGSTOP);
  return answers;
}

// Signals each rank's whole process group. A data loader's workers would otherwise keep running
// during the other side's turn.
void BenchmarkServer::signal_all(int signal_number) const {
  for (const Connection& connection : connections_) {
    // Skip a rank that has closed its socket. It may have ended, and its id may have been reused.
    pollfd watched = {.fd = connection.socket.get(), .events = POLLRDHUP};
    const pid_t group =
        connection.pid > 0 && poll(&watched, 1, 0) == 0 ? getpgid(connection.pid) : 0;
    if (group > 1 && group != getpgrp()) killpg(group, signal_number);
  }
}

void BenchmarkServer::release() {
  signal_all(SIGCONT);
  connections_.clear();
}

}  // namespace torchrepro
