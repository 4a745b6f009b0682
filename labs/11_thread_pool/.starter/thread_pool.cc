#include "thread_pool.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/fd.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

ThreadPool::ThreadPool(EventLoop& loop, std::size_t threads) : loop_(loop) {
  todo(1);
}

ThreadPool::~ThreadPool() {
  todo(1);
}

ThreadPool::JobId ThreadPool::submit(Callback work, Done done) {
  todo(2);
}

bool ThreadPool::cancel(JobId id) {
  todo(3);
}

}  // namespace course
