#pragma once

#include <functional>
#include <string>

#include "labs/common/callback.h"
#include "thread_pool.h"

namespace course {

// Node's readFileSync: everything in a file, or that is written to a FIFO. It blocks the calling
// thread until the end. Throws std::system_error if a call fails.
std::string read_file_sync(const std::string& path);

// Node's readFile: the same, with the opening and all the reading done by the pool. `done` is
// called as a job's is, with the bytes or with the exception. The id is for ThreadPool::cancel().
using FileDone = std::move_only_function<void(Outcome<std::string>)>;
ThreadPool::JobId read_file(ThreadPool& pool, const std::string& path, FileDone done);

}  // namespace course
