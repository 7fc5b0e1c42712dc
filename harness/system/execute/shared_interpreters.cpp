#include "execute/shared_interpreters.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>

#include "host/file_hash.hpp"
#include "host/locations.hpp"
#include "supervisor/protocol.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr long kPidfdOpen = 434;  // The oldest C library that the harness supports lacks this call.

// The name has everything that could make two interpreters differ.
std::string name_for(const Cell& cell, Variables variables, const std::string& owner) {
  std::erase_if(variables, [](const auto& entry) { return entry.first.starts_with("CTEST_"); });
  Strings parts = {owner,
                   std::to_string(geteuid()),
                   cell.environment().interpreter,
                   cell.environment().stamp,
                   join(cell.target->preload, " "),
                   hash_file_metadata({fixtures_folder() / "python",
                                       beside_the_harness(supervisor::kProgramName)})};
  for (const auto& [name, value] : variables) append(parts, {name, value});
  return "torchrepro-" + fingerprint(parts);
}

bool is_own_users(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

}  // namespace

std::optional<SharedAddress> find_shared_interpreter(const Cell& cell, Variables variables) {
  const std::string owner = variable("TORCHREPRO_SHARE_WITH");
  // An edit to a preloaded module of the user's would go unseen.
  const bool may_preload_users_code = variables["PYTHONPATH"] != fixtures_folder() / "python";
  if (owner.empty() || may_preload_users_code || cell.environment().stamp.empty())
    return std::nullopt;
  SharedAddress shared{.owner = Descriptor(static_cast<int>(
                           syscall(kPidfdOpen, std::strtol(owner.c_str(), nullptr, 10), 0))),
                       .socket = Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0))};
  if (shared.owner.get() < 0) return std::nullopt;

  // An abstract address leaves no file behind, and only one process can bind it.
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string name = name_for(cell, std::move(variables), owner);
  name.copy(address.sun_path + 1, name.size());
  const auto* const where = reinterpret_cast<const sockaddr*>(&address);
  const int own = shared.socket.get();
  shared.is_first = bind(own, where, sizeof address) == 0;
  const bool is_usable =
      shared.is_first ? listen(own, SOMAXCONN) == 0
                      : connect(own, where, sizeof address) == 0 && is_own_users(shared.socket);
  if (!is_usable) return std::nullopt;
  return shared;
}

}  // namespace torchrepro
