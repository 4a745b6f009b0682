#include "files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "labs/common/eintr.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

std::string read_file_sync(const std::string& path) {
  const auto open_file = [&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC); };
  const Fd file(check("open", eintr::retry(open_file)));
  std::string bytes;
  std::array<char, 65536> chunk;
  const auto read_chunk = [&] { return ::read(file.get(), chunk.data(), chunk.size()); };
  while (const ssize_t got = check("read", eintr::retry(read_chunk))) {
    bytes.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return bytes;
}

ThreadPool::JobId read_file(ThreadPool& pool, const std::string& path, FileDone done) {
  todo(4);
}

}  // namespace course
