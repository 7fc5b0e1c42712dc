// What the harness and a keeper say to each other over a stream socket.
//
//   harness: the size of the orders, and the orders      keeper: 0 once it has started, or errno
//   harness: any number of signals, a byte each          keeper: an Ending
//
// When the harness's end closes, for whatever reason, the keeper kills all that it keeps.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace torchrepro::supervisor {

constexpr const char* kProgramName = "cell-keeper";
constexpr int kSocket = 3;

// The orders are these fields, the arguments and the variables, each ended by a NUL.
enum Field { kLog, kOutput, kErrors, kFolder, kPidVariable, kProgram, kArgumentCount, kFields };

// Added to a signal's number: for every descendant, and not only the process's own group.
constexpr unsigned char kToAll = 0x80;

struct Ending {
  int32_t wait_status = 0;
  int32_t write_error = 0;  // errno, if some output could not be kept
  int64_t peak_bytes = 0;
  bool left_others = false;  // descendants were still running, and were killed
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

}  // namespace torchrepro::supervisor
