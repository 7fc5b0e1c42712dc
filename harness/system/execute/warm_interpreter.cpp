#include "execute/warm_interpreter.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "execute/launcher.hpp"
#include "execute/shared_interpreters.hpp"
#include "execute/torchrun.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "supervisor/protocol.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMaxRequestBytes = 1U << 17U;
constexpr size_t kMaxDescriptors = 3;

void send_request(int socket, const Strings& fields, const std::vector<int>& descriptors) {
  std::string message = join(fields, {"\0", 1});
  const size_t size = descriptors.size() * sizeof(int);
  iovec data = {.iov_base = message.data(), .iov_len = message.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxDescriptors * sizeof(int))> control{};
  msghdr header = {.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = CMSG_SPACE(size)};
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  rights->cmsg_len = CMSG_LEN(size);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), descriptors.data(), size);
  if (message.size() > kMaxRequestBytes ||
      sendmsg(socket, &header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
    throw ChildLost("cannot send the fork request to the warm interpreter");
}

// Returns `SCRIPT ARG...` or `-m MODULE ARG...`. Throws Error if the command is not a Python's.
Strings python_words(const Command& command, const fs::path& interpreter) {
  static const Pattern python(R"(^python[\d.]*$)");
  static const Pattern starts_python(R"(^#![^\n]*python|^#!/bin/sh\n'''exec')");
  Strings words = command.arguments;
  const fs::path program = words.front();
  if (program != interpreter && program.parent_path() != interpreter.parent_path())
    throw Error("the command is no program of the environment");
  if (program != interpreter && !python.found_in(program.filename().string())) {
    if (!starts_python.found_in(read_file(program))) throw Error("the command is no Python script");
    return words;
  }
  words.erase(words.begin(), words.begin() + (words.size() > 1 && words[1] == "-u" ? 2 : 1));
  if (words.empty() || (words.front().starts_with('-') && words.front() != "-m"))
    throw Error("the command gives Python an option");
  return words;
}

Variables variables_before_the_fork(const LaunchSettings& launch) {
  if (launch.cell.target->traits.is_isolated) return CaseLauncher(launch).variables();
  Command command = PlainLauncher(launch).rank_command(0, 0);
  python_words(command, launch.cell.environment().interpreter);
  for (const auto& [name, value] : torchrun_variables(0, 1, 0)) command.variables.erase(name);
  command.variables.erase("TORCHREPRO_TORCH");  // Each rank starts to report by itself.
  return command.variables;
}

class WarmPython : public WarmInterpreter {
 public:
  WarmPython(const Cell& cell, const Variables& passed_on);

  [[nodiscard]] std::unique_ptr<Child> fork(const Command& command,
                                            const Streams& streams) const override;
  void kill() const override;
  [[nodiscard]] double seconds() const override { return seconds_; }

 private:
  void start(const Cell& cell, double timeout);
  bool connect_to(Descriptor socket, double timeout);
  void share_at(const SharedAddress& address);
  std::string await_answer(double timeout);

  TempFolder scratch_;
  bool is_for_a_case_;
  fs::path interpreter_;
  Variables variables_;
  Descriptor socket_{-1};
  std::unique_ptr<Child> process_;  // This is null if the interpreter is shared.
  double seconds_ = 0;
};

WarmPython::WarmPython(const Cell& cell, const Variables& passed_on)
    : is_for_a_case_(cell.target->traits.is_isolated),
      interpreter_(cell.environment().interpreter),
      variables_(variables_before_the_fork(
          {.cell = cell, .passed_on = passed_on, .scratch = scratch_.path()})) {
  const double timeout = std::max(cell.target->timeout, 300.0);
  std::optional<SharedAddress> shared;
  if (is_for_a_case_) {
    shared = find_shared_interpreter(
        cell, variables_before_the_fork({.cell = cell, .passed_on = passed_on}));
  }
  if (shared && !shared->is_first && connect_to(std::move(shared->socket), timeout)) return;
  start(cell, timeout);
  if (shared && shared->is_first) share_at(*shared);
}

void WarmPython::start(const Cell& cell, double timeout) {
  const double began = monotonic_seconds();
  Command command{.arguments = {interpreter_, "-u", "-m", "torchrepro._warm",
                                beside_the_harness(supervisor::kProgramName),
                                beside_the_harness("fork-rank.so"), "torch"},
                  .variables = variables_,
                  .folder = scratch_.path()};
  append(command.arguments, cell.target->preload);
  {
    auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
    process_ = std::make_unique<Child>(
        command, Streams{.log = scratch_.path() / "log", .input = theirs.get()});
    socket_ = std::move(ours);
  }
  const std::string answer = await_answer(timeout);
  const std::string reason = answer.substr(answer.find(' ') + 1);
  if (answer.starts_with("failed ") && !reason.starts_with("cannot preload torch:"))
    throw PreloadFailure(reason);
  if (answer != "ready") throw Error(reason);
  seconds_ = monotonic_seconds() - began;
}

// Returns false if the other run's interpreter has ended, or never became ready.
bool WarmPython::connect_to(Descriptor socket, double timeout) {
  socket_ = std::move(socket);
  try {
    seconds_ = std::stod(await_answer(timeout));
    return true;
  } catch (const Error&) {
    throw_if_interrupted();
    return false;
  }
}

// The interpreter takes over its scratch folder and its own supervisor, and so outlives this run.
void WarmPython::share_at(const SharedAddress& address) {
  const Descriptor supervisor = process_->detach();
  process_.reset();
  send_request(socket_.get(), {"share", std::to_string(seconds_), scratch_.path()},
               {address.socket.get(), address.owner.get(), supervisor.get()});
  scratch_.release();
}

std::string WarmPython::await_answer(double timeout) {
  const double deadline = monotonic_seconds() + timeout;
  std::array<char, 4096> answer{};
  while (monotonic_seconds() < deadline) {
    const ssize_t got = recv(socket_.get(), answer.data(), answer.size(), MSG_DONTWAIT);
    if (got > 0) return {answer.data(), static_cast<size_t>(got)};
    if (!process_ && (got == 0 || errno != EAGAIN)) throw Error("the shared interpreter has ended");
    if (const std::optional<ExitStatus> status = process_ ? process_->poll() : std::nullopt) {
      throw Error(fmt::format("the warm interpreter {}: {}", status->describe(),
                              last_lines(read_tail(scratch_.path() / "log", 1024), 1)));
    }
    pause_briefly();
  }
  throw Error(fmt::format("its imports took more than {} s", timeout));
}

void WarmPython::kill() const {
  if (process_) {
    process_->signal_group(SIGKILL);
  } else {
    const std::string_view request = "quit";
    send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  }
}

std::unique_ptr<Child> WarmPython::fork(const Command& command, const Streams& streams) const {
  const Strings arguments =
      is_for_a_case_ ? Strings(command.arguments.begin() + CaseLauncher::kInterpreterWords,
                               command.arguments.end())
                     : python_words(command, interpreter_);
  Strings request = {"fork", streams.errors.empty() ? "1" : "2",
                     command.folder.empty() ? fs::current_path() : command.folder,
                     std::to_string(arguments.size())};
  append(request, arguments);
  for (const auto& [name, value] : command.variables) {
    const auto known = variables_.find(name);
    if (known == variables_.end() || known->second != value)
      request.push_back(fmt::format("{}={}", name, value));
  }
  const auto ask = [&](int supervisor_socket) {
    send_request(socket_.get(), request, {supervisor_socket});
  };
  return std::make_unique<Child>(ask, streams);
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
