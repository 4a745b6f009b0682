#include "signal_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "labs/common/error.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

void arm(int fd, int signal) {
  todo(1);
}

SignalQueue::SignalQueue(int signal) {
  todo(2);
}

SignalQueue::Batch SignalQueue::wait(bool may_sleep) {
  todo(2);
}

}  // namespace course
