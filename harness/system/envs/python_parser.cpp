#include "envs/python_parser.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cstdint>

#include "host/find_program.hpp"
#include "host/locations.hpp"
#include "supervisor/protocol.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// Returns nothing if the other end has closed the socket, or stays silent past its timeout.
std::optional<std::string> exchange_messages(int socket, const std::string& request) {
  uint64_t size = request.size();
  if (!supervisor::send_all(socket, &size, sizeof size) ||
      !supervisor::send_all(socket, request.data(), request.size()) ||
      !supervisor::receive_all(socket, &size, sizeof size))
    return std::nullopt;
  std::string answer(size, '\0');
  if (!supervisor::receive_all(socket, answer.data(), answer.size())) return std::nullopt;
  return answer;
}

}  // namespace

void PythonParser::start() {
  // -I and -S keep the user's modules and the environment's start-up hooks out of the process.
  const Command command{.arguments = {interpreter_, "-I", "-S", "-W", "ignore",
                                      fixtures_folder() / "python/torchrepro/_parse_source.py"}};
  auto [ours, theirs] = socket_pair(SOCK_STREAM);
  const timeval timeout = {.tv_sec = 120};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(ours.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
  process_ = std::make_unique<Child>(
      command, Streams{.output = scratch_.path() / "output", .input = theirs.get()});
  socket_ = std::move(ours);
}

PythonSource PythonParser::parse(const std::string& content) {
  throw_if_interrupted();
  if (!process_) start();
  if (const std::optional<std::string> answer = exchange_messages(socket_.get(), content))
    return PythonSource::from_json(Json::parse(*answer));
  process_.reset();
  const std::string printed = last_lines(read_tail(scratch_.path() / "output", 4096), 1);
  throw Error(
      fmt::format("cannot parse Python source with {}, which must be Python 3.8 or later: {}",
                  interpreter_.string(), printed.empty() ? "it gave no answer" : printed));
}

fs::path python_for_parsing() {
  const std::string named = variable("TORCHREPRO_PYTHON");
  if (const std::optional<fs::path> python = find_program(named.empty() ? "python3" : named))
    return *python;
  if (!named.empty()) throw Error("TORCHREPRO_PYTHON names no program: " + named);
  throw Error(
      "reading a Python script needs Python 3.8 or later: put python3 on PATH, or set "
      "TORCHREPRO_PYTHON");
}

}  // namespace torchrepro
