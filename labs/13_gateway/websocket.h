#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "buffer.h"
#include "event_loop.h"
#include "labs/common/fd.h"
#include "labs/common/websocket/frames.h"
#include "labs/common/websocket/request.h"
#include "tcp.h"

namespace course {

// The settings that all of a server's connections share. It must exist for as long as they do.
struct Setting {
  EventLoop& loop;
  Duration handshake = std::chrono::seconds(10);  // limit from connecting to accept() or respond()
  Duration closing = std::chrono::seconds(2);     // limit from our last words to the peer's close
  Duration heartbeat = std::chrono::seconds(55);  // between the gateway's calls of heartbeat()
};

// One client's connection, from its first byte to its last. A subclass supplies the three hooks,
// which are the virtual methods below. The connection goes through four states:
//
//   reading ──on_request──▶ asking ──accept()──▶ open ──close()──▶ closing ──on_closed
//                              └──────────respond()──────────────────▲
//
// "Reading" waits for the head of the HTTP request: its first line and its headers. "Asking" waits
// for the subclass to answer the request. To "drop" a client is to close its socket at once, and
// send nothing more. The "last words" are the final bytes that the server sends to a client: an
// HTTP response, or a Close frame.
//
// Each method's comment says in which states it works. In any other state it does nothing. No
// method calls a hook. Destroy the object only in on_closed() or later, or when the loop will never
// run again.
class WebSocket {
 public:
  static constexpr std::size_t kLongestHead = 8192;         // including its kEndOfHead
  static constexpr std::size_t kLongestMessage = 1U << 20;  // all its fragments added together
  static constexpr std::size_t kMostQueued = 4U << 20;      // bytes the kernel has not yet taken

  // Not graded. A Ping or the last words may wait behind many other bytes, so a slow client may not
  // see them before its deadline. You may give more time to a client that is *catching up*. That
  // means two things. When the period began, at least this many bytes were waiting for the client,
  // in the stream's queue and the kernel's together. And the client has taken at least this many
  // bytes since then.
  static constexpr std::size_t kMinProgress = 4096;

  // Starts to read a request. A head that is too long is refused with status 431. Any other bad
  // head is refused with the status that parse_request() gives. When `setting.handshake` has
  // passed, a client that is still in the reading or asking state is dropped.
  WebSocket(const Setting& setting, Fd socket);
  WebSocket(const WebSocket&) = delete;
  WebSocket& operator=(const WebSocket&) = delete;
  virtual ~WebSocket() = default;

  // In the asking state: the two ways to answer on_request(). accept() opens the WebSocket. It must
  // not lose any byte that the client sent after its head. respond() sends a whole HTTP response as
  // the connection's last words.
  //
  // After the last words, the sending side is shut down, and everything that arrives is read and
  // ignored. The socket is closed when the client hangs up, or when `setting.closing` has passed,
  // whichever is first. Each time that this deadline comes, a client that is catching up may be
  // given the same time again.
  void accept(std::string_view key);
  void respond(std::string_view response);

  // In the open state: sends a frame that encode_frame() made. If the queued bytes plus this frame
  // would be more than kMostQueued, it drops the client instead.
  void send(std::string_view frame);

  // In the open state: sends a Close frame as the last words (see respond() for what follows). In
  // the reading or asking state: drops the client.
  void close(CloseCode code);

  // In the open state: drops the client if it has been sent a Ping and no byte has arrived since.
  // Otherwise sends it a Ping, and resumes its stream if that was paused. A client that is catching
  // up may be resumed instead of dropped. It is then not sent a second Ping.
  void heartbeat();

 protected:
  // Called when a whole, valid head has arrived. The subclass may answer now, or later.
  virtual void on_request(const Request& request) = 0;

  // Called when a whole kText or kBinary message has arrived. The view is valid only until this
  // call returns.
  virtual void on_message(Opcode kind, std::string_view payload) = 0;

  // Called when the socket has been closed, for any reason, and no timer is left. It is called
  // once, and no hook is called after it.
  virtual void on_closed() = 0;

 private:
  // The private part is yours to change.
  enum class State : std::uint8_t { kReading, kAsking, kOpen, kClosing };

  // State that an idle connection does not need. It is allocated separately, so that an idle
  // connection can free it.
  struct Unfinished {
    Buffer inbox;                // bytes that are not yet a whole head or frame
    std::string message;         // the fragments so far
    std::optional<Opcode> kind;  // the fragments' kind, if a message has begun
    Handle deadline;             // for the handshake, or for the closing
  };
  Unfinished& unfinished() {
    if (!unfinished_) {
      unfinished_ = std::make_unique<Unfinished>();
    }
    return *unfinished_;
  }

  void receive(std::string_view bytes);
  void read_head();
  void read_frames();

  const Setting& setting_;
  TcpStream* stream_ = nullptr;  // The loop keeps it alive until its on_close has returned.
  std::unique_ptr<Unfinished> unfinished_;
  State state_ = State::kReading;
  bool pinged_ = false;  // a Ping was sent, and no byte has arrived since
};

}  // namespace course
