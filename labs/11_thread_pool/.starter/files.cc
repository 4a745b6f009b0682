#include "files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "labs/common/error.h"
#include "labs/common/fd.h"

// For the gaps below.
#include "labs/common/todo.h"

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
  todo(4);
}

}  // namespace course
