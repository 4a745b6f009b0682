#pragma once

// For lab 14: messages between its two processes. It is built on your labs 02 and 10.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "buffer.h"
#include "event_loop.h"
#include "labs/common/callback.h"
#include "labs/common/fd.h"
#include "tcp.h"

namespace course {

// The renderer numbers its fetches 1, 2, 3 and so on, in the order that it starts them.
using FetchId = std::uint64_t;

// For one fetch, the network process sends kHead, any kData, and kEnd; or stops short with kFailed.
// Messages cross, so either side may hear of a fetch that it has finished with.
struct Message {
  enum class Kind : std::uint8_t {
    kStart,   // from the renderer: `text` is the URL
    kCredit,  // from the renderer: the page has read `number` more bytes of the body
    kAbort,   // from the renderer: it wants no more of this fetch, not even a kFailed
    kHead,    // `number` is the status
    kData,    // `text` is more of the body
    kEnd,
    kFailed,  // `number` is a Problem
  };

  Kind kind;
  FetchId id;
  std::uint64_t number = 0;

  // In a message that is received, it is good only during the call.
  std::string_view text{};  // NOLINT(*-redundant-member-init): so that it may be left out
};

// One end of a socket pair. Messages arrive whole and in order. send() never blocks, calls no
// handler, and does nothing once the other end has gone. It queues without limit.
class Channel {
 public:
  using OnMessage = std::move_only_function<void(const Message&)>;

  // `on_gone` is called once, when the other end has closed and all its messages have come.
  Channel(EventLoop& loop, Fd socket, OnMessage on_message, Callback on_gone)
      : shared_(std::make_shared<Shared>(std::move(on_message), std::move(on_gone))) {
    TcpStream::Handlers handlers;
    handlers.on_data = [shared = shared_](TcpStream&, std::string_view bytes) {
      shared->receive(bytes);
    };
    handlers.on_close = [shared = shared_](TcpStream&, std::error_code) {
      if (shared->wanted) {
        shared->on_gone();
      }
    };
    stream_ = TcpStream::open(loop, std::move(socket), std::move(handlers));
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // No handler is called after this.
  ~Channel() {
    shared_->wanted = false;
    stream_->close();
  }

  void send(const Message& message) {
    const Header header{.kind = std::to_underlying(message.kind),
                        .id = message.id,
                        .number = message.number,
                        .length = message.text.size()};
    stream_->write(
        std::string(reinterpret_cast<const char*>(&header), sizeof header).append(message.text));
  }

  // Stops the channel from keeping the loop alive.
  void unref() { stream_->unref(); }

 private:
  struct Header {  // Both ends are one program, so they agree on its layout.
    std::uint64_t kind, id, number, length;
  };

  struct Shared {
    void receive(std::string_view bytes) {
      inbox.append(bytes);
      for (Header header{}; wanted && inbox.size() >= sizeof header;) {
        std::memcpy(&header, inbox.bytes().data(), sizeof header);
        if (inbox.size() - sizeof header < header.length) {
          return;
        }
        on_message({.kind = static_cast<Message::Kind>(header.kind),
                    .id = header.id,
                    .number = header.number,
                    .text = inbox.bytes().substr(sizeof header, header.length)});
        inbox.consume(sizeof header + header.length);
      }
    }

    OnMessage on_message;
    Callback on_gone;
    Buffer inbox{};
    bool wanted = true;
  };

  std::shared_ptr<Shared> shared_;
  std::shared_ptr<TcpStream> stream_;
};

}  // namespace course
