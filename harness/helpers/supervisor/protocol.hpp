// The harness and a supervisor exchange these messages over a stream socket, in this order:
//
//   harness: a StartRequest                         supervisor: 0 if the program started, or errno
//   harness: any number of signals, a byte each     supervisor: an ExitReport
//
// When the harness's end closes, for any reason, the supervisor kills all its descendants.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace torchrepro::supervisor {

constexpr const char* kProgramName = "cell-keeper";
constexpr int kSocket = 3;

// A request holds these fields, then the program's arguments, then its environment variables.
using StartRequest = std::vector<std::string>;
enum Field {
  kSecrets,
  kLog,
  kOutput,
  kErrors,
  kFolder,
  kPidVariable,
  kProgram,
  kArgumentCount,
  kFieldCount
};

// The secrets are removed from the output of a program that has a log. This follows each of them.
constexpr char kEndOfSecret = '\x1f';

// Add this to a signal's number to send it to every descendant, not only to the process's group.
constexpr unsigned char kAllDescendants = 0x80;

struct ExitReport {
  int32_t wait_status = 0;
  int32_t write_error = 0;  // This is errno if some output could not be written.
  int64_t peak_bytes = 0;
  bool left_processes = false;  // Descendants were still running, and were killed.
};

inline bool send_all(int socket, const void* data, size_t size) {
  for (const char* next = static_cast<const char*>(data); size > 0;) {
    const ssize_t sent = send(socket, next, size, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    next += sent;
    size -= sent;
  }
  return true;
}

inline bool receive_all(int socket, void* data, size_t size) {
  for (char* next = static_cast<char*>(data); size > 0;) {
    const ssize_t got = read(socket, next, size);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    next += got;
    size -= got;
  }
  return true;
}

// Sends the total size, and then each string ended by a NUL. A string is cut at its first NUL.
inline bool send_request(int socket, const StartRequest& request) {
  std::string text;
  for (const std::string& field : request) text.append(field, 0, field.find('\0')) += '\0';
  const size_t size = text.size();
  return send_all(socket, &size, sizeof size) && send_all(socket, text.data(), size);
}

// Returns an empty request if the socket closes before the whole request has arrived.
inline StartRequest receive_request(int socket) {
  size_t size = 0;
  if (!receive_all(socket, &size, sizeof size)) return {};
  std::string text(size, '\0');
  if (!receive_all(socket, text.data(), size)) return {};
  StartRequest request;
  for (size_t at = 0; at < size; at += request.back().size() + 1) request.emplace_back(&text[at]);
  return request;
}

}  // namespace torchrepro::supervisor
