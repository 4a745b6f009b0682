#pragma once

#include <functional>
#include <string>

#include "labs/common/callback.h"
#include "thread_pool.h"

namespace course {

// Node's readFileSync. Returns the whole contents of a file, or everything that is written to a
// FIFO. It blocks the calling thread until the end of the file. Throws std::system_error if a
// system call fails.
std::string read_file_sync(const std::string& path);

// Node's readFile. It reads the same bytes as read_file_sync(), but a worker of the pool opens the
// file and does all the reading. `done` is called in the same way as a job's `done`, with the bytes
// or with the exception. You can pass the returned id to ThreadPool::cancel().
using FileDone = std::move_only_function<void(Outcome<std::string>)>;
ThreadPool::JobId read_file(ThreadPool& pool, const std::string& path, FileDone done);

}  // namespace course
