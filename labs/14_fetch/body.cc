#include "body.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Promise<std::string> Body::read() {
  todo(1);
}

void Body::push(std::string_view bytes) {
  todo(1);
}

void Body::end() {
  todo(1);
}

void Body::fail(std::exception_ptr error) {
  todo(1);
}

}  // namespace course
