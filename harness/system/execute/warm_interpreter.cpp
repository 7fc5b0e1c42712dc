#include "execute/warm_interpreter.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "execute/launcher.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "supervisor/protocol.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMaxRequestBytes = 1U << 17U;

void send_with_descriptor(int socket, std::string message, int descriptor) {
  iovec data = {.iov_base = message.data(), .iov_len = message.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr header = {.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  if (message.size() > kMaxRequestBytes ||
      sendmsg(socket, &header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
    throw ChildLost("cannot send the fork request to the warm interpreter");
}

class WarmPython : public WarmInterpreter {
 public:
  WarmPython(const Cell& cell, const Variables& passed_on);

  [[nodiscard]] std::unique_ptr<Child> fork(const Command& command,
                                            const fs::path& log) const override;
  void kill() const override { process_->signal_group(SIGKILL); }
  [[nodiscard]] double seconds() const override { return seconds_; }

 private:
  std::string await_answer(double timeout);

  TempFolder scratch_;
  Variables variables_;
  Descriptor socket_{-1};
  std::unique_ptr<Child> process_;
  double seconds_ = 0;
};

WarmPython::WarmPython(const Cell& cell, const Variables& passed_on)
    : variables_(CaseLauncher({.cell = cell, .passed_on = passed_on, .scratch = scratch_.path()})
                     .variables()) {
  const double began = monotonic_seconds();
  Command command{.arguments = {cell.environment().interpreter, "-u", "-m", "torchrepro._warm",
                                beside_the_harness(supervisor::kProgramName), "torch"},
                  .variables = variables_,
                  .folder = scratch_.path()};
  append(command.arguments, cell.target->preload);
  {
    auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
    process_ = std::make_unique<Child>(
        command, Streams{.log = scratch_.path() / "log", .input = theirs.get()});
    socket_ = std::move(ours);
  }
  const std::string answer = await_answer(std::max(cell.target->timeout, 300.0));
  const std::string reason = answer.substr(answer.find(' ') + 1);
  if (answer.starts_with("failed ") && !reason.starts_with("cannot preload torch:"))
    throw PreloadFailure(reason);
  if (answer != "ready") throw Error(reason);
  seconds_ = monotonic_seconds() - began;
}

std::string WarmPython::await_answer(double timeout) {
  const double deadline = monotonic_seconds() + timeout;
  std::array<char, 4096> answer{};
  while (monotonic_seconds() < deadline) {
    const ssize_t got = recv(socket_.get(), answer.data(), answer.size(), MSG_DONTWAIT);
    if (got > 0) return {answer.data(), static_cast<size_t>(got)};
    if (const std::optional<ExitStatus> status = process_->poll()) {
      throw Error(fmt::format("the warm interpreter {}: {}", status->describe(),
                              last_lines(read_tail(scratch_.path() / "log", 1024), 1)));
    }
    pause_briefly();
  }
  throw Error(fmt::format("its imports took more than {} s", timeout));
}

std::unique_ptr<Child> WarmPython::fork(const Command& command, const fs::path& log) const {
  const Strings arguments(command.arguments.begin() + CaseLauncher::kInterpreterWords,
                          command.arguments.end());
  Strings request = {command.folder, std::to_string(arguments.size())};
  append(request, arguments);
  for (const auto& [name, value] : command.variables) {
    const auto known = variables_.find(name);
    if (known == variables_.end() || known->second != value)
      request.push_back(fmt::format("{}={}", name, value));
  }
  const auto ask = [&](int supervisor_socket) {
    send_with_descriptor(socket_.get(), join(request, {"\0", 1}), supervisor_socket);
  };
  return std::make_unique<Child>(ask, log);
}

}  // namespace

std::string warm_interpreter_key(const Cell& cell, const Variables& passed_on) {
  Strings parts = {cell.environment().interpreter, cell.device(), join(cell.target->preload, " ")};
  Variables variables = cell.target->variables;
  set_all(variables, passed_on);
  for (const auto& [name, value] : variables) append(parts, {name, value});
  return fingerprint(parts);
}

std::shared_ptr<const WarmInterpreter> start_warm_interpreter(const Cell& cell,
                                                              const Variables& passed_on) {
  return std::make_shared<WarmPython>(cell, passed_on);
}

}  // namespace torchrepro
