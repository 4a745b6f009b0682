#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <istream>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "gateway.h"
#include "stage.h"

namespace course {

// Here a virtual millisecond stands for a second.
class GatewayPlay : Stage {
 public:
  explicit GatewayPlay(long period) : setting_{.loop = loop, .heartbeat = Ms(period)} {}

  // Steps of the form TIME CLIENT VERB ARGUMENT.
  void play(std::istream& words) {
    std::string name, verb, argument;
    for (long time = 0; words >> time >> name >> verb >> argument; settle()) {
      while (now() < time) {
        clock.advance(Ms(kStep));
        settle();
      }
      if (verb == "join") {
        join(clients_[name], argument);
      } else if (verb == "send") {
        clients_.at(name).unsent += frame(kBinary, std::stoul(argument));
      } else if (verb != "wait") {
        (verb == "reads" ? clients_.at(name).reads : clients_.at(name).pongs) = argument == "yes";
      }
    }
  }

 private:
  static constexpr char kBinary = '\x82', kPing = '\x89', kPong = '\x8a';

  struct Client {
    Fd socket;
    std::string unsent;
    bool reads = true, pongs = true, is_dropped = false;
  };

  // Its mask and its payload are zeros.
  static std::string frame(char first, std::size_t size) {
    std::string bytes{first, static_cast<char>(0x80 | (size < 126 ? size : 127))};
    for (int shift = 56; size >= 126 && shift >= 0; shift -= 8) {
      bytes += static_cast<char>(size >> shift);
    }
    return bytes.append(4 + size, '\0');
  }

  void join(Client& client, const std::string& topic) {
    auto [server, ours] = socket_pair();
    const int bytes = 64 * 1024;  // The kernel doubles it.
    check("setsockopt", ::setsockopt(server.get(), SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes));
    gateway_.admit(std::move(server));
    client.socket = std::move(ours);
    client.unsent = "GET /topic/" + topic +
                    " HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
                    "Sec-WebSocket-Version: 13\r\n\r\n";
  }

  // Until the loop has no ready socket, and no client has anything to do.
  void settle() {
    bool moved = true;
    poller->on_return = [&moved](std::size_t ready) { moved = moved || ready > 0; };
    while (std::exchange(moved, false)) {
      turn();
      for (auto& [name, client] : clients_) {
        moved = (!client.is_dropped && serve(name, client)) || moved;
      }
    }
  }

  bool serve(const std::string& name, Client& client) {
    const int fd = client.socket.get();
    if (pollfd entry{.fd = fd, .events = 0, .revents = 0}; ::poll(&entry, 1, 0) > 0) {
      note("dropped", name);
      return client.is_dropped = true;
    }
    const ssize_t sent = ::send(fd, client.unsent.data(), client.unsent.size(), MSG_NOSIGNAL);
    client.unsent.erase(0, std::max(sent, 0L));
    std::array<char, 1 << 18> chunk;
    const ssize_t got = client.reads ? ::recv(fd, chunk.data(), chunk.size(), 0) : 0;
    // Payloads are zeros. A message of length 1 is the marked one, and no other header has a 1.
    const std::string_view bytes(chunk.data(), std::max(got, 0L));
    if (client.pongs && bytes.contains(kPing)) {
      client.unsent += frame(kPong, 0);
    }
    if (bytes.contains('\x01')) {
      note("marked", name);
    }
    return sent > 0 || got > 0;
  }

  Setting setting_;
  Gateway gateway_{setting_, [](const std::string&, const Deliver&) {
                     throw std::system_error(ENOENT, std::generic_category());
                   }};
  std::map<std::string, Client> clients_;
};

}  // namespace course
