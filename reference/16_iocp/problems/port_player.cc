// Takes the steps of a problem about packets, on real sockets. Each argument is one step, such as
// `SEND:A:100`. It prints what the port has for each client.

#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

#include "labs/16_iocp/claims/connection.h"

namespace {

struct Played {
  claim::Connection connection;
  bool is_in_flight = false;
  std::string packets;

  void collect(DWORD timeout) {
    DWORD bytes = 0;
    ULONG_PTR key = 0;
    OVERLAPPED* which = nullptr;
    const BOOL ok =
        ::GetQueuedCompletionStatus(connection.port.get(), &bytes, &key, &which, timeout);
    if (which != nullptr) {
      packets += ok ? std::to_string(bytes) : "error";
      is_in_flight = false;
    }
  }

  void take(std::string_view act, int size) {
    if (act == "RECV" || act == "REPLY") {
      const int error =
          act == "RECV" ? connection.start_receive(size) : connection.start_send(size);
      is_in_flight = error == WSA_IO_PENDING;
      return;
    }
    if (act == "SEND") {
      connection.client_sends(std::string(size, 'x'));
    } else if (act == "HALF_CLOSE") {
      ::shutdown(connection.client.get(), SD_SEND);
    } else if (act == "RESET") {
      connection.client_resets();
    } else if (act == "CANCEL") {
      ::CancelIoEx(course::as_handle(connection.server.get()), nullptr);
    } else {
      connection.server.close();
    }
    if (is_in_flight) {
      collect(INFINITE);
    } else if (connection.server && act != "CANCEL") {
      connection.await_arrival();
    }
  }
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  std::array<Played, 4> clients;
  for (const std::string step : std::span(argv + 1, argv + argc)) {
    const std::size_t colon = step.find(':');
    clients.at(step[colon + 1] - 'A')
        .take(step.substr(0, colon), std::stoi(step.substr(colon + 3)));
  }
  for (Played& each : clients) {
    each.collect(0);
    std::puts(each.packets.empty() ? "none" : each.packets.c_str());
  }
}
