#pragma once

// The first half of the optional task 5. No graded program includes this file.

#include <liburing.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <system_error>
#include <vector>

#include "ring.h"

// For the gaps below.
#include "labs/common/todo.h"

namespace course::multishot {

// The kernel's report on an operation. An accept or a receive can have many.
struct Completion {
  Operation operation;
  int fd;
  int result;              // as in ring.h
  bool more;               // the operation is still in flight, so it will complete again
  std::string_view bytes;  // what a receive got; valid until the next wait()
};

// Like the Ring of ring.h, with three differences:
//
//   - An accept or a receive stays in flight until a Completion for it has `more` false.
//   - A receive has no buffer of its own. When bytes arrive, the kernel takes a buffer from a pool
//     that all receives share. If the pool is empty, the receive ends with -ENOBUFS.
//   - Only the thread that made the Ring may use it.
class Ring {
 public:
  static constexpr unsigned kEntries = 256;  // of the submission queue
  static constexpr unsigned kBuffers = 256;  // in the pool; it must be a power of 2
  static constexpr unsigned kBufferBytes = 512;
  static constexpr int kGroup = 0;  // the number by which a receive names the pool

  // Creates the ring and the pool, and puts every buffer in the pool.
  Ring() {
    todo(5);
  }

  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  ~Ring() {
    todo(5);
  }

  void accept(int listener) {
    todo(5);
  }

  void receive(int fd) {
    todo(5);
  }

  // send() and cancel() are the same as in ring.h.
  void send(int fd, std::string_view bytes) {
    todo(5);
  }

  void cancel(int fd, Operation operation) {
    todo(5);
  }

  // Puts the buffers of the last wait() back in the pool. Then it does what wait() in ring.h does.
  std::vector<Completion> wait() {
    todo(5);
  }

 private:
  // The private part is yours to change.

  // Throws if a liburing function has returned an error.
  static void checked(const char* call, int result) {
    if (result < 0) {
      throw std::system_error(-result, std::generic_category(), call);
    }
  }

  // The address of the buffer that has this id.
  char* buffer(std::uint16_t id) { return memory_->at(id).data(); }

  // All the buffers, end to end. It is not zeroed, so a page takes no memory until it is used.
  using Memory = std::array<std::array<char, kBufferBytes>, kBuffers>;
  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
  io_uring ring_{};
  io_uring_buf_ring* pool_ = nullptr;  // the queue of buffers that the kernel may fill
  std::vector<std::uint16_t> taken_;   // the ids of the buffers that the last wait() returned
};

}  // namespace course::multishot
