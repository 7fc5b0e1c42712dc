#include "process/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>

#include "host/files.hpp"
#include "host/find_program.hpp"
#include "host/locations.hpp"
#include "supervisor/protocol.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// Longer than a keeper spends on a process that will not die.
constexpr int kPatienceSeconds = 45;

bool is_readable(int descriptor, int milliseconds) {
  pollfd watched = {.fd = descriptor, .events = POLLIN};
  return poll(&watched, 1, milliseconds) > 0;
}

std::string orders_for(const Command& command, const fs::path& program, const Streams& streams) {
  // Made here, where a failure can name the file.
  for (const fs::path* file : {&streams.log, &streams.output, &streams.errors}) {
    if (!file->empty()) append_to_file(*file, "");
  }
  Strings fields = {streams.log,
                    streams.output,
                    streams.errors,
                    command.folder,
                    command.pid_variable,
                    program,
                    std::to_string(command.arguments.size())};
  fields.insert(fields.end(), command.arguments.begin(), command.arguments.end());
  for (const auto& [name, value] : command.variables) {
    if (name != command.pid_variable) fields.push_back((name + "=").append(value));
  }
  std::string orders;
  for (const std::string& field : fields) orders.append(field.substr(0, field.find('\0'))) += '\0';
  return orders;
}

// If nobody listens, the wait for the answer says so.
void send_orders(int socket, const std::string& orders) {
  const size_t size = orders.size();
  if (supervisor::send_all(socket, &size, sizeof size))
    supervisor::send_all(socket, orders.data(), size);
}

pid_t spawn_keeper(int socket, int input) {
  const fs::path program = beside_the_harness(supervisor::kProgramName);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (input >= 0) posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket, supervisor::kSocket);
  // Whoever reads the harness's output must not have to wait for a keeper as well.
  for (int stream = input >= 0 ? STDOUT_FILENO : STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::string name = supervisor::kProgramName;
  const std::array<char*, 2> words = {name.data(), nullptr};
  pid_t pid = -1;
  const int error =
      posix_spawn(&pid, program.c_str(), &files, &attributes, words.data(), &words.back());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) throw_errno("run " + program.string());
  return pid;
}

}  // namespace

Child::Child(const Command& command, const Streams& streams) {
  throw_if_interrupted();
  const std::string& name = command.arguments.at(0);
  const std::optional<fs::path> program = find_program(name);
  if (!program) throw Error("cannot run " + name + ": there is no such program");
  const std::string orders = orders_for(command, *program, streams);
  {
    auto [ours, theirs] = socket_pair(SOCK_STREAM);
    supervisor_ = spawn_keeper(theirs.get(), streams.input);
    socket_ = std::move(ours);
  }
  send_orders(socket_.get(), orders);
  await_start(name);
}

Child::Child(const Forker& fork, const fs::path& log) {
  throw_if_interrupted();
  {
    auto [ours, theirs] = socket_pair(SOCK_STREAM);
    send_orders(ours.get(), orders_for({.variables = {}}, "", {.log = log}));
    fork(theirs.get());
    socket_ = std::move(ours);
  }
  await_start("a forked rank");
}

void Child::await_start(const std::string& program) {
  const double deadline = monotonic_seconds() + kPatienceSeconds;
  while (!is_readable(socket_.get(), 20) && monotonic_seconds() < deadline && !is_interrupted()) {
  }
  int error = 0;
  const bool answered =
      is_readable(socket_.get(), 0) && supervisor::receive_all(socket_.get(), &error, sizeof error);
  if (answered && error == 0) return;
  socket_ = Descriptor(-1);
  kill();
  throw_if_interrupted();
  if (!answered) throw ChildLost("cannot run " + program + ": its keeper gave no answer");
  errno = error;
  throw_errno("run " + program);
}

bool Child::receive_ending() {
  supervisor::Ending ending;
  const bool received = supervisor::receive_all(socket_.get(), &ending, sizeof ending);
  socket_ = Descriptor(-1);
  if (!received) return false;
  const int status = ending.wait_status;
  status_ = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                : ExitStatus{.code = WEXITSTATUS(status)};
  exit_details_ = {.peak_bytes = static_cast<double>(ending.peak_bytes),
                   .left_others = ending.left_others,
                   .write_error = ending.write_error};
  return true;
}

std::optional<ExitStatus> Child::poll() {
  if (socket_.get() >= 0 && is_readable(socket_.get(), 0)) receive_ending();
  if (socket_.get() < 0 && !status_) {
    throw ChildLost("the process that watches over it was killed, so how it ended is unknown");
  }
  return status_;
}

void Child::signal_group(int signal_number) const {
  const auto order = static_cast<unsigned char>(signal_number);
  if (socket_.get() >= 0) supervisor::send_all(socket_.get(), &order, 1);
}

void Child::signal_all(int signal_number) const {
  signal_group(supervisor::kToAll + signal_number);
}

void Child::kill() {
  bool answered = true;
  if (socket_.get() >= 0) {
    shutdown(socket_.get(), SHUT_WR);
    const double deadline = monotonic_seconds() + kPatienceSeconds;
    while (!(answered = is_readable(socket_.get(), 1000)) && monotonic_seconds() < deadline) {
    }
    if (answered) receive_ending();
    socket_ = Descriptor(-1);
  }
  if (supervisor_ < 0) return;
  // A keeper that was stopped goes on to do its work.
  ::kill(-supervisor_, SIGCONT);
  while (waitpid(supervisor_, nullptr, answered ? 0 : WNOHANG) < 0 && errno == EINTR) {
  }
  supervisor_ = -1;
}

void Child::pause_for(const std::vector<const Child*>& children) {
  throw_if_interrupted();
  std::vector<pollfd> watched;
  watched.reserve(children.size());
  for (const Child* child : children)
    watched.push_back({.fd = child->socket_.get(), .events = POLLIN});
  ::poll(watched.data(), watched.size(), 20);
}

}  // namespace torchrepro
