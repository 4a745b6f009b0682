#pragma once

#include <any>
#include <functional>
#include <memory>

#include "event_loop.h"
#include "labs/common/callback.h"

namespace course {

// Points to an Outcome<T> that holds a value. Only Promise<T> knows the type T.
struct ErasedValue {
  std::shared_ptr<const void> outcome;
};

// The reference's promise, compiled once for values of any type. --on-reference uses it.
class ErasedPromise {
 public:
  using Result = Outcome<ErasedValue>;
  using Handler = std::move_only_function<void(const Result&)>;

  explicit ErasedPromise(EventLoop& loop);

  [[nodiscard]] EventLoop& loop() const { return *loop_; }
  void settle(Result result) const;
  void when_settled(Handler handler) const;
  void then(const ErasedPromise& next, Handler handler) const;
  void recover(const ErasedPromise& next, Handler handler) const;

 private:
  EventLoop* loop_;
  std::any promise_;
};

}  // namespace course
