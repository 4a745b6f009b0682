#include "acceptor.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/listener.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Acceptor::Acceptor(Fd listener) : listener_(std::move(listener)) {
  todo(1);
}

Fd Acceptor::accept() {
  todo(1);
}

}  // namespace course
