#include "coalescer.h"

#include <exception>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Coalescer::~Coalescer() {
  todo(2);
}

void Coalescer::get(const std::string& key, Waiter waiter) {
  todo(2);
}

std::size_t Coalescer::flights() const {
  todo(2);
}

void Coalescer::forget(const std::string& key) {
  todo(3);
}

}  // namespace course
