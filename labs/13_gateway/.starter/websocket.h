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

// What all of a server's connections share. It outlives them.
struct Setting {
  EventLoop& loop;
  Duration handshake = std::chrono::seconds(10);  // from connecting, to accept() or respond()
  Duration closing = std::chrono::seconds(2);     // from our last words, to the client's hanging up
  Duration heartbeat = std::chrono::seconds(55);  // between the gateway's calls of heartbeat()
};

// One client, from its first byte to its last. A subclass supplies the three hooks at the end.
//
//   reading ──on_request──▶ asking ──accept()──▶ open ──close()──▶ closing ──on_closed
//                              └──────────respond()──────────────────▲
//
// No method calls a hook, and one that is called in any other state than its own does nothing.
// Destroy it only in on_closed() or later, or when the loop will never run again.
class WebSocket {
 public:
  static constexpr std::size_t kLongestHead = 8192;         // with its kEndOfHead
  static constexpr std::size_t kLongestMessage = 1U << 20;  // of all its fragments together
  static constexpr std::size_t kMostQueued = 4U << 20;      // waiting for the kernel to take them

  // Not graded: a Ping or last words may be far behind other bytes, so a deadline may spare a
  // client that is *catching up*. Such a client had at least this many bytes still to take when the
  // period began, in the stream's queue and the kernel's, and has taken at least this many since.
  static constexpr std::size_t kMinProgress = 4096;

  // Starts to read a request. A head that is too long is refused with 431, and any other bad one
  // with the status that parse_request() gives. When `setting.handshake` has passed, a client that
  // is still reading or asking is dropped: its socket is closed, with nothing sent.
  WebSocket(const Setting& setting, Fd socket);
  WebSocket(const WebSocket&) = delete;
  WebSocket& operator=(const WebSocket&) = delete;
  virtual ~WebSocket() = default;

  // Asking: the two answers to on_request(). accept() opens the WebSocket, and no byte that the
  // client sent after its head is lost. respond() has last words: a whole HTTP response.
  //
  // After last words the sending side is shut down, and all that arrives is read and ignored. The
  // socket is closed when the client hangs up, or else when `setting.closing` has passed. A client
  // that is catching up may be given that long again, each time.
  void accept(std::string_view key);
  void respond(std::string_view response);

  // Open: sends a frame from encode_frame(). If what is queued and this frame together are more
  // than kMostQueued, it drops the client instead.
  void send(std::string_view frame);

  // Open: has last words, which are a Close frame. Reading or asking: drops the client.
  void close(CloseCode code);

  // Open: drops the client, if it has been pinged and no byte has come since. Otherwise pings it,
  // and resumes it if it was paused. One that is catching up may be resumed instead of dropped,
  // with no second Ping.
  void heartbeat();

 protected:
  // A whole, valid head has come. The answer may be given now, or later.
  virtual void on_request(const Request& request) = 0;

  // A whole kText or kBinary message has come. The view is good only during the call.
  virtual void on_message(Opcode kind, std::string_view payload) = 0;

  // The socket is closed, and no timer is left. It comes once, whatever the reason, and last.
  virtual void on_closed() = 0;

 private:
  // The private part is yours to change.
  enum class State : std::uint8_t { kReading, kAsking, kOpen, kClosing };

  // What an idle connection does not need, and so does not pay for.
  struct Unfinished {
    Buffer inbox;                // bytes that are not yet a whole head or frame
    std::string message;         // the fragments so far
    std::optional<Opcode> kind;  // theirs, if a message has begun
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
  bool pinged_ = false;  // and silent since
};

}  // namespace course
