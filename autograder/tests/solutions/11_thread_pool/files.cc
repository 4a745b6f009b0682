#include "files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace course {

std::string read_file_sync(const std::string& path) {
  const Fd file(check("open", ::open(path.c_str(), O_RDONLY | O_CLOEXEC)));
  std::string bytes;
  std::array<char, 65536> chunk;
  while (const ssize_t got = check("read", ::read(file.get(), chunk.data(), chunk.size()))) {
    bytes.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return bytes;
}

ThreadPool::JobId read_file(ThreadPool& pool, const std::string& path, FileDone done) {
  // The `done` owns the bytes. It outlives the work's call, so the work needs only a pointer.
  auto bytes = std::make_unique<std::string>();
  Callback work = [path, into = bytes.get()] { *into = read_file_sync(path); };
  return pool.submit(std::move(work), [bytes = std::move(bytes),
                                       done = std::move(done)](std::exception_ptr error) mutable {
    if (error) {
      done(std::unexpected(std::move(error)));
    } else {
      done(std::move(*bytes));
    }
  });
}

}  // namespace course
