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
    // SOLUTION task 5
    constexpr unsigned kOneThread = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
    checked("io_uring_queue_init", io_uring_queue_init(kEntries, &ring_, kOneThread));
    int error = 0;
    pool_ = io_uring_setup_buf_ring(&ring_, kBuffers, kGroup, 0, &error);
    if (pool_ == nullptr) {
      io_uring_queue_exit(&ring_);  // No destructor runs after a constructor throws.
      checked("io_uring_setup_buf_ring", error);
    }
    for (std::uint16_t id = 0; id < kBuffers; ++id) {
      provide(id);
    }
    // END SOLUTION
  }

  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  ~Ring() {
    // SOLUTION task 5
    io_uring_free_buf_ring(&ring_, pool_, kBuffers, kGroup);
    io_uring_queue_exit(&ring_);
    // END SOLUTION
  }

  void accept(int listener) {
    // SOLUTION task 5
    io_uring_sqe* entry = next_entry(listener, Operation::kAccept);
    io_uring_prep_multishot_accept(entry, listener, nullptr, nullptr, SOCK_CLOEXEC);
    // END SOLUTION
  }

  void receive(int fd) {
    // SOLUTION task 5
    io_uring_sqe* entry = next_entry(fd, Operation::kReceive);
    io_uring_prep_recv_multishot(entry, fd, nullptr, 0, 0);
    entry->flags |= IOSQE_BUFFER_SELECT;
    entry->buf_group = kGroup;
    // END SOLUTION
  }

  // send() and cancel() are the same as in ring.h.
  void send(int fd, std::string_view bytes) {
    // SOLUTION task 5
    io_uring_sqe* entry = next_entry(fd, Operation::kSend);
    io_uring_prep_send(entry, fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    // END SOLUTION
  }

  void cancel(int fd, Operation operation) {
    // SOLUTION task 5
    io_uring_prep_cancel64(next_entry(fd, Operation::kCancel), tag_of(fd, operation), 0);
    // END SOLUTION
  }

  // Puts the buffers of the last wait() back in the pool. Then it does what wait() in ring.h does.
  std::vector<Completion> wait() {
    // SOLUTION task 5
    for (const std::uint16_t id : taken_) {
      provide(id);
    }
    taken_.clear();
    if (const int result = io_uring_submit_and_wait(&ring_, 1); result != -EINTR) {
      checked("io_uring_submit_and_wait", result);
    }
    std::vector<Completion> completions;
    for (unsigned left = io_uring_cq_ready(&ring_); left > 0; --left) {
      io_uring_cqe* entry = nullptr;
      checked("io_uring_peek_cqe", io_uring_peek_cqe(&ring_, &entry));
      if (const Completion done = take(*entry); done.operation != Operation::kCancel) {
        completions.push_back(done);
      }
      io_uring_cqe_seen(&ring_, entry);
    }
    return completions;
    // END SOLUTION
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

  // SOLUTION
  static std::uint64_t tag_of(int fd, Operation operation) {
    return static_cast<std::uint64_t>(fd) << 8U | static_cast<std::uint8_t>(operation);
  }

  io_uring_sqe* next_entry(int fd, Operation operation) {
    if (io_uring_sq_space_left(&ring_) == 0) {
      checked("io_uring_submit", io_uring_submit(&ring_));
    }
    io_uring_sqe* entry = io_uring_get_sqe(&ring_);
    io_uring_sqe_set_data64(entry, tag_of(fd, operation));
    return entry;
  }

  // This only writes to memory that is shared with the kernel, and makes no system call.
  void provide(std::uint16_t id) {
    io_uring_buf_ring_add(pool_, buffer(id), kBufferBytes, id, io_uring_buf_ring_mask(kBuffers), 0);
    io_uring_buf_ring_advance(pool_, 1);
  }

  // Unpacks an entry. If it brings a buffer, that stays out of the pool until the next wait().
  Completion take(const io_uring_cqe& entry) {
    std::string_view bytes;
    if ((entry.flags & IORING_CQE_F_BUFFER) != 0) {
      taken_.push_back(static_cast<std::uint16_t>(entry.flags >> IORING_CQE_BUFFER_SHIFT));
      bytes = {buffer(taken_.back()), entry.res > 0 ? static_cast<std::size_t>(entry.res) : 0};
    }
    return {.operation = static_cast<Operation>(entry.user_data & 0xffU),
            .fd = static_cast<int>(entry.user_data >> 8U),
            .result = entry.res,
            .more = (entry.flags & IORING_CQE_F_MORE) != 0,
            .bytes = bytes};
  }

  // END SOLUTION
  // All the buffers, end to end. It is not zeroed, so a page takes no memory until it is used.
  using Memory = std::array<std::array<char, kBufferBytes>, kBuffers>;
  std::unique_ptr<Memory> memory_ = std::make_unique_for_overwrite<Memory>();
  io_uring ring_{};
  io_uring_buf_ring* pool_ = nullptr;  // the queue of buffers that the kernel may fill
  std::vector<std::uint16_t> taken_;   // the ids of the buffers that the last wait() returned
};

}  // namespace course::multishot
