// The contract of take_turn(): what must be true of the socket when it returns.

#include <poll.h>
#include <sys/socket.h>

#include <cstddef>
#include <string>
#include <utility>

#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "turn.h"

namespace course::testing {
namespace {

class TurnModel : public Model {
 public:
  TurnModel() {
    effort(100);
    part("take_turn");
    on("client_sends 1..300000", kOutside, 4,
       [this](const Step& s) { put(client_, some_bytes(s.size(0))); });
    on("client_reads 1..300000", kOutside, 2, [this](const Step& s) { take(client_, s.size(0)); });
    on("socket_gains_room", kOutside, 1, [this](const Step&) {
      set_send_buffer(fd(), 200'000);
      if (client_) {
        set_send_buffer(client_.get(), 200'000);
      }
    });
    on("client_half_closes", kOutside, 1,
       [this](const Step&) { ::shutdown(client_.get(), SHUT_WR); });
    on("client_closes", kOutside, 1, [this](const Step&) { client_.close(); });
    on("take_turn 1..1048576", kOutside, 5, [this](const Step& s) { turn(s.size(0)); });
    // Long turns, and those whose budget ends just where the bytes do.
    sweep(R"(
        {|socket_gains_room}
        client_sends {16384|65536|300000}
        {|client_sends 65536|client_half_closes|client_closes}
        {take_turn 16384|take_turn 65536|take_turn 1048576}
        client_reads 300000
        take_turn 1048576)");
  }

 private:
  [[nodiscard]] int fd() const { return connection_.fd(); }

  void turn(std::size_t budget) {
    const std::size_t waiting = unread(fd());
    const Turn result = take_turn(connection_, budget);
    const std::size_t received = waiting - unread(fd());
    const std::string spent = " after receiving " + std::to_string(received) + " bytes.";
    if (received >= budget + Connection::kHighWater) {
      broke("It went on receiving past its budget, and returned" + spent);
    }
    if (result == Turn::kFinished) {
      expect(connection_.finished(), "It returned kFinished, and the connection has not finished.");
    } else if (result == Turn::kUnfinished) {
      expect(received >= budget, ("It returned kUnfinished with budget left," + spent).c_str());
    } else {
      expect(!connection_.finished(), "It returned kBlocked, and the connection has finished.");
      expect(!connection_.wants_read() || !shows(fd(), POLLIN),
             unread(fd()) > 0
                 ? "It returned kBlocked with bytes to receive. No edge will announce them."
                 : "It returned kBlocked with the end of the stream unread. No edge will announce "
                   "it.");
      expect(!connection_.wants_write() || !shows(fd(), POLLOUT),
             "It returned kBlocked with bytes owed and room to send. No edge will announce that.");
    }
  }

  SocketPair pair_ = nonblocking_pair();
  Fd& client_ = pair_.client;
  Connection connection_{std::move(pair_.server)};
};

const Registered<TurnModel> registered("Turn");

}  // namespace
}  // namespace course::testing
