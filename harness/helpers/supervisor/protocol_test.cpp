#include "supervisor/protocol.hpp"

#include <thread>

#include "fakes/test_support.hpp"
#include "host/files.hpp"

namespace torchrepro::supervisor {
namespace {

TEST(SupervisorProtocol, KeepsEmptyFieldsAndCutsAFieldAtItsNul) {
  const auto [harness, supervisor] = socket_pair(SOCK_STREAM);
  ASSERT_TRUE(send_request(harness.get(), {"", "a b\n", std::string("x\0y", 3), ""}));
  EXPECT_THAT(receive_request(supervisor.get()), ElementsAre("", "a b\n", "x", ""));
}

TEST(SupervisorProtocol, CarriesARequestLargerThanTheSocketsBuffer) {
  const auto sockets = socket_pair(SOCK_STREAM);
  const StartRequest request = {std::string(4U << 20U, 'x'), "end"};
  const std::jthread sender([&] { send_request(sockets.first.get(), request); });
  EXPECT_TRUE(receive_request(sockets.second.get()) == request);
}

TEST(SupervisorProtocol, DropsATruncatedRequest) {
  const auto [harness, supervisor] = socket_pair(SOCK_STREAM);
  const size_t size = 10;
  ASSERT_TRUE(send_all(harness.get(), &size, sizeof size) && send_all(harness.get(), "abc", 4));
  shutdown(harness.get(), SHUT_WR);
  EXPECT_THAT(receive_request(supervisor.get()), IsEmpty());
}

TEST(SupervisorProtocol, SendingToAClosedSocketFailsWithoutSigpipe) {
  const Descriptor harness = socket_pair(SOCK_STREAM).first;
  EXPECT_FALSE(send_request(harness.get(), {"field"}));
}

}  // namespace
}  // namespace torchrepro::supervisor
