#include "body.h"

namespace course {

Promise<std::string> Body::read() {
  // SOLUTION task 1
  const Promise<std::string> promise = reads_.emplace_back(loop_);
  answer_reads();
  return promise;
  // END SOLUTION
}

void Body::push(std::string_view bytes) {
  // SOLUTION task 1
  if (!over_) {
    unread_ += bytes;
    answer_reads();
  }
  // END SOLUTION
}

void Body::end() {
  // SOLUTION task 1
  over_ = true;
  answer_reads();
  // END SOLUTION
}

void Body::fail(std::exception_ptr error) {
  // SOLUTION task 1
  if (!over_) {
    error_ = std::move(error);
    unread_.clear();
    end();
  }
  // END SOLUTION
}

// SOLUTION
// Settling a promise only queues microtasks, so no code of the page's runs inside this loop.
void Body::answer_reads() {
  for (; !reads_.empty() && (over_ || !unread_.empty()); reads_.pop_front()) {
    if (!over_) {
      on_taken_(unread_.size());
    }
    if (error_) {
      reads_.front().reject(error_);
    } else {
      reads_.front().resolve(std::exchange(unread_, {}));
    }
  }
}

// END SOLUTION
}  // namespace course
