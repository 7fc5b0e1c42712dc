#include "execute/port.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

namespace torchrepro {

// A store that a script makes for itself binds every address, so the port must be free on every
// one.
ReservedPort::ReservedPort() : socket_(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  const int off = 0;
  sockaddr_in6 any6{.sin6_family = AF_INET6};
  sockaddr_in any4{.sin_family = AF_INET};
  const bool has_ipv6 = socket_.get() >= 0 &&
                        setsockopt(socket_.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) == 0;
  if (!has_ipv6) socket_ = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  auto* address =
      has_ipv6 ? reinterpret_cast<sockaddr*>(&any6) : reinterpret_cast<sockaddr*>(&any4);
  socklen_t size = has_ipv6 ? sizeof any6 : sizeof any4;
  // SO_REUSEADDR comes after the bind, so that the kernel cannot pick a port that is shared.
  if (socket_.get() < 0 || bind(socket_.get(), address, size) != 0 ||
      setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      getsockname(socket_.get(), address, &size) != 0) {
    throw_errno("reserve a port for the rendezvous");
  }
  number_ = ntohs(has_ipv6 ? any6.sin6_port : any4.sin_port);
}

}  // namespace torchrepro
