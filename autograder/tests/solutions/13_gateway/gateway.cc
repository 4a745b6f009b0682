#include "gateway.h"

#include <exception>
#include <system_error>

namespace course {
namespace {

// Whether a read failed because there is no such file.
bool is_missing(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::system_error& thrown) {
    return thrown.code() == std::errc::no_such_file_or_directory;
  } catch (...) {
    return false;
  }
}

std::string page_response(const Answer& page) {
  if (page) {
    return http_response(200, *page);
  }
  return http_response(is_missing(page.error()) ? 404 : 503);
}

}  // namespace

class Gateway::Client final : public WebSocket, public std::enable_shared_from_this<Client> {
 public:
  Client(Gateway& gateway, Fd socket)
      : WebSocket(gateway.setting_, std::move(socket)), gateway_(gateway) {}

  std::string topic;  // empty unless it has joined one

 private:
  void on_request(const Request& request) override { gateway_.route(shared_from_this(), request); }
  void on_message(Opcode kind, std::string_view payload) override {
    gateway_.publish(*this, encode_frame(kind, payload));
  }
  void on_closed() override { gateway_.forget(shared_from_this()); }

  Gateway& gateway_;
};

void Gateway::admit(Fd socket) {
  clients_.insert(std::make_shared<Client>(*this, std::move(socket)));
}

void Gateway::route(const std::shared_ptr<Client>& client, const Request& request) {
  const bool upgrades = !request.key.empty();
  const std::string topic = topic_in(request.path);
  const std::weak_ptr<Client> weak = client;
  if (!upgrades && request.path == "/") {
    files_.get("index.html", [weak](const Answer& page) {
      if (const auto asker = weak.lock()) {
        asker->respond(page_response(page));
      }
    });
  } else if (upgrades && request.path == "/echo") {
    client->accept(request.key);
  } else if (upgrades && !topic.empty()) {
    files_.get("topics/" + topic, [this, weak, topic, key = request.key](const Answer& snapshot) {
      const auto asker = weak.lock();
      if (!asker) {
        return;
      }
      if (!snapshot && !is_missing(snapshot.error())) {
        asker->respond(http_response(503));
        return;
      }
      asker->accept(key);
      if (snapshot) {
        asker->send(encode_frame(is_utf8(*snapshot) ? Opcode::kText : Opcode::kBinary, *snapshot));
      }
      join(*asker, topic);
    });
  } else {
    client->respond(http_response(404));
  }
}

void Gateway::join(Client& client, const std::string& topic) {
  client.topic = topic;
  topics_[topic].insert(&client);
}

void Gateway::publish(Client& sender, std::string_view frame) {
  if (sender.topic.empty()) {
    sender.send(frame);
    return;
  }
  for (Client* member : topics_.at(sender.topic)) {
    member->send(frame);
  }
}

void Gateway::forget(const std::shared_ptr<Client>& client) {
  if (const auto found = topics_.find(client->topic); found != topics_.end()) {
    found->second.erase(client.get());
    if (found->second.empty()) {
      topics_.erase(found);
    }
  }
  clients_.erase(client);
}

// No method of a WebSocket calls a hook, so nobody is forgotten during these two walks.
void Gateway::beat() {
  for (const auto& client : clients_) {
    client->heartbeat();
  }
}

void Gateway::shut_down() {
  for (const auto& client : clients_) {
    client->close(CloseCode::kGoingAway);
  }
}

}  // namespace course
