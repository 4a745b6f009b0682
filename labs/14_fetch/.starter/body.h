#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "event_loop.h"
#include "promise.h"

namespace course {

// The body of a response, in the renderer. Its bytes come from the network process, and the page
// reads them.
class Body {
 public:
  // Whenever a read takes bytes, `on_taken` is called at that moment with the number of bytes. It
  // is never called with 0, and it is not called after end() or fail().
  using OnTaken = std::move_only_function<void(std::size_t)>;
  Body(EventLoop& loop, OnTaken on_taken) : loop_(loop), on_taken_(std::move(on_taken)) {}

  // The page calls this. The promise is resolved with all the unread bytes, as soon as there are
  // any. It is resolved with "" when the body has ended and no unread bytes are left. Reads are
  // answered in the order in which they were made.
  Promise<std::string> read();

  // The Fetcher calls push(), end() and fail(). After end() or fail(), all three do nothing.
  void push(std::string_view bytes);
  void end();

  // Discards the unread bytes. Reads that are waiting, and all later reads, are rejected with
  // `error`.
  void fail(std::exception_ptr error);

 private:
  // The private part is yours to change.
  EventLoop& loop_;
  OnTaken on_taken_;
  std::deque<Promise<std::string>> reads_;  // the reads that are waiting for bytes
  std::string unread_;
  std::exception_ptr error_;
  bool over_ = false;  // it has ended, or failed
};

}  // namespace course
