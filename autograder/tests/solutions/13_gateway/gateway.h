#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "coalescer.h"
#include "event_loop.h"
#include "labs/common/fd.h"
#include "websocket.h"

namespace course {

// Every client, and what each is for.
//
//   GET /                  200 with the file "index.html"; 404 if it is missing
//   WebSocket /echo        gets each of its messages back
//   WebSocket /topic/NAME  gets the file "topics/NAME" first, if there is one, and then every
//                          message that anyone on that topic sends, itself included
//   anything else          404
//
// Any other failure to read a file is a 503. Clients that want a file at the same time share one
// read of it. Only clients keep the loop alive. Destroy it when it has none, or when the loop will
// never run again.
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

  // Clients whose sockets are not yet closed, and topics that have any of those.
  [[nodiscard]] std::size_t clients() const { return clients_.size(); }
  [[nodiscard]] std::size_t topics() const { return topics_.size(); }

 private:
  class Client;
  using Members = std::set<Client*>;

  void route(const std::shared_ptr<Client>& client, const Request& request);
  void join(Client& client, const std::string& topic);
  void publish(Client& sender, std::string_view frame);
  void forget(const std::shared_ptr<Client>& client);
  void beat();

  Setting setting_;
  Coalescer files_;
  Handle beats_;
  std::map<std::string, Members> topics_;
  std::set<std::shared_ptr<Client>> clients_;  // Waiters hold weak pointers.
};

}  // namespace course
