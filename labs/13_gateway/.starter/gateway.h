#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "coalescer.h"
#include "event_loop.h"
#include "labs/common/fd.h"
#include "websocket.h"

namespace course {

// Owns every client, and decides what each one gets. These are the routes:
//
//   plain GET /            200 with the file "index.html"; 404 if it is missing
//   WebSocket /echo        gets each of its messages back
//   WebSocket /topic/NAME  gets the file "topics/NAME" first, if there is one, and then every
//                          message that any client on that topic sends, including its own
//   anything else          404
//
// If a file cannot be read for any reason other than being missing, the answer is 503. If the read
// is slow, the handshake's deadline still applies to the client. Clients that want a file at the
// same time share one read of it.
//
// Only clients and reads keep the loop alive. Destroy the gateway only when it has no client, or
// when the loop will never run again.
class Gateway {
 public:
  // `read` starts to read a file of the site, without blocking.
  Gateway(const Setting& setting, Loader read)
      : setting_(setting),
        files_(setting.loop, std::move(read), setting.handshake),
        beats_(setting.loop.set_interval(setting.heartbeat, [this] { beat(); })) {
    setting_.loop.unref(beats_);
  }
  Gateway(const Gateway&) = delete;
  Gateway& operator=(const Gateway&) = delete;
  ~Gateway() { setting_.loop.clear(beats_); }

  // Takes a newly accepted socket.
  void admit(Fd socket);

  // Closes every client, with kGoingAway.
  void shut_down();

  // The number of clients whose sockets are not yet closed, and the number of topics that have at
  // least one such client.
  [[nodiscard]] std::size_t clients() const { return clients_.size(); }
  [[nodiscard]] std::size_t topics() const { return topics_.size(); }

 private:
  // The private part is yours to change.
  struct Client;
  using Topics = std::unordered_map<std::string, std::vector<Client*>>;

  struct Client final : WebSocket {
    Client(Gateway& owner, std::uint64_t number, Fd socket)
        : WebSocket(owner.setting_, std::move(socket)), gateway(owner), id(number) {}

    void on_request(const Request& request) override { gateway.route(*this, request); }
    void on_message(Opcode kind, std::string_view payload) override {
      gateway.publish(*this, kind, payload);
    }
    void on_closed() override { gateway.forget(*this); }

    std::uint32_t place = 0;  // topic->second[place] is this client
    Gateway& gateway;
    std::uint64_t id;
    Topics::value_type* topic = nullptr;  // An unordered_map never moves its elements.
  };

  void route(Client& client, const Request& request);
  void publish(Client& sender, Opcode kind, std::string_view payload);
  void forget(Client& client);
  void beat();

  Setting setting_;
  Coalescer files_;
  Handle beats_;
  Topics topics_;
  std::unordered_map<std::uint64_t, Client> clients_;  // by id, which is never used twice
  std::uint64_t last_id_ = 0;
};

}  // namespace course
