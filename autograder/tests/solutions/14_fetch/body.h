#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <queue>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "event_loop.h"
#include "promise.h"

namespace course {

// A response's body, in the renderer: bytes come from the network process, and the page reads them.
class Body {
 public:
  // `on_taken` is told how many bytes each read takes, at the moment that it takes them. It is not
  // called with 0, or once the body has ended or failed.
  using OnTaken = std::move_only_function<void(std::size_t)>;
  Body(EventLoop& loop, OnTaken on_taken) : loop_(loop), on_taken_(std::move(on_taken)) {}

  // For the page. A promise of all the bytes that are unread, as soon as there are any; or of "",
  // when the body has ended and there are none. Reads are answered in the order that they are made.
  Promise<std::string> read();

  // For the Fetcher. After end() or fail(), all three do nothing.
  void push(std::string_view bytes);
  void end();

  // Drops what is unread. Reads that are waiting, and all later ones, are rejected with `error`.
  void fail(std::exception_ptr error);

 private:
  enum class Phase : std::uint8_t { kOpen, kEnded, kFailed };

  std::string take();

  EventLoop& loop_;
  OnTaken on_taken_;
  Phase phase_ = Phase::kOpen;
  std::queue<Promise<std::string>> readers_;
  std::vector<std::string> pieces_;
  std::exception_ptr error_;
};

}  // namespace course
