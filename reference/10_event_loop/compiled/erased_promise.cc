#include "erased_promise.h"

#include <utility>

#include "reference/10_event_loop/promise.h"

namespace course {
namespace {

const Promise<ErasedValue>& real(const std::any& promise) {
  return std::any_cast<const Promise<ErasedValue>&>(promise);
}

// The handler takes one kind of result. The other kind passes on to `next`.
ErasedPromise::Handler taking(bool values, const ErasedPromise& next,
                              ErasedPromise::Handler handler) {
  return [values, next, call = std::move(handler)](const ErasedPromise::Result& result) mutable {
    if (result.has_value() == values) {
      call(result);
    } else {
      next.settle(result);
    }
  };
}

}  // namespace

ErasedPromise::ErasedPromise(EventLoop& loop)
    : loop_(&loop), promise_(Promise<ErasedValue>(loop)) {}

void ErasedPromise::settle(Result result) const { real(promise_).settle(std::move(result)); }

void ErasedPromise::when_settled(Handler handler) const {
  real(promise_).when_settled(std::move(handler));
}

void ErasedPromise::then(const ErasedPromise& next, Handler handler) const {
  when_settled(taking(true, next, std::move(handler)));
}

void ErasedPromise::recover(const ErasedPromise& next, Handler handler) const {
  when_settled(taking(false, next, std::move(handler)));
}

}  // namespace course
