#include "body.h"

namespace course {

Promise<std::string> Body::read() {
  Promise<std::string> promise(loop_);
  if (phase_ == Phase::kFailed) {
    promise.reject(error_);
  } else if (phase_ == Phase::kEnded || !pieces_.empty()) {
    promise.resolve(take());
  } else {
    readers_.push(promise);
  }
  return promise;
}

void Body::push(std::string_view bytes) {
  if (phase_ != Phase::kOpen || bytes.empty()) {
    return;
  }
  pieces_.emplace_back(bytes);
  if (!readers_.empty()) {
    const Promise<std::string> reader = readers_.front();
    readers_.pop();
    reader.resolve(take());
  }
}

void Body::end() {
  if (phase_ != Phase::kOpen) {
    return;
  }
  phase_ = Phase::kEnded;
  for (; !readers_.empty(); readers_.pop()) {
    readers_.front().resolve("");
  }
}

void Body::fail(std::exception_ptr error) {
  if (phase_ != Phase::kOpen) {
    return;
  }
  phase_ = Phase::kFailed;
  error_ = std::move(error);
  pieces_.clear();
  for (; !readers_.empty(); readers_.pop()) {
    readers_.front().reject(error_);
  }
}

std::string Body::take() {
  std::string all;
  for (const std::string& piece : std::exchange(pieces_, {})) {
    all += piece;
  }
  if (phase_ == Phase::kOpen) {
    on_taken_(all.size());
  }
  return all;
}

}  // namespace course
