#include "ring.h"

#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace course {

namespace {

// check() for liburing, which returns minus the error and leaves errno alone.
int check_ring(const char* call, int result) {
  if (result < 0) {
    throw std::system_error(-result, std::generic_category(), call);
  }
  return result;
}

// The operation goes in the high half, and the descriptor in the low.
std::uint64_t label(int fd, Operation operation) {
  return (static_cast<std::uint64_t>(operation) << 32U) | static_cast<std::uint32_t>(fd);
}

Completion decode(const io_uring_cqe& cqe) {
  return {.operation = static_cast<Operation>(cqe.user_data >> 32U),
          .fd = static_cast<int>(static_cast<std::uint32_t>(cqe.user_data)),
          .result = cqe.res};
}

}  // namespace

Ring::Ring(unsigned entries) {
  check_ring("io_uring_queue_init", io_uring_queue_init(entries, &ring_, 0));
}

Ring::~Ring() { io_uring_queue_exit(&ring_); }

io_uring_sqe* Ring::free_entry() {
  io_uring_sqe* sqe = io_uring_get_sqe(&ring_);
  while (sqe == nullptr) {
    check_ring("io_uring_submit", io_uring_submit(&ring_));
    sqe = io_uring_get_sqe(&ring_);
  }
  return sqe;
}

void Ring::accept(int listener) {
  io_uring_sqe* sqe = free_entry();
  io_uring_prep_accept(sqe, listener, nullptr, nullptr, 0);
  io_uring_sqe_set_data64(sqe, label(listener, Operation::kAccept));
}

void Ring::receive(int fd, std::span<char> into) {
  io_uring_sqe* sqe = free_entry();
  io_uring_prep_recv(sqe, fd, into.data(), into.size(), 0);
  io_uring_sqe_set_data64(sqe, label(fd, Operation::kReceive));
}

void Ring::send(int fd, std::string_view bytes) {
  io_uring_sqe* sqe = free_entry();
  io_uring_prep_send(sqe, fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  io_uring_sqe_set_data64(sqe, label(fd, Operation::kSend));
}

void Ring::cancel(int fd, Operation operation) {
  io_uring_sqe* sqe = free_entry();
  io_uring_prep_cancel64(sqe, label(fd, operation), 0);
  io_uring_sqe_set_data64(sqe, label(fd, Operation::kCancel));
}

std::vector<Completion> Ring::wait() {
  const int result = io_uring_submit_and_wait(&ring_, 1);
  if (result != -EINTR) {
    check_ring("io_uring_submit_and_wait", result);
  }
  std::vector<Completion> completions;
  io_uring_cqe* cqe = nullptr;
  while (io_uring_peek_cqe(&ring_, &cqe) == 0) {
    const Completion done = decode(*cqe);
    io_uring_cqe_seen(&ring_, cqe);
    if (done.operation != Operation::kCancel) {
      completions.push_back(done);
    }
  }
  return completions;
}

}  // namespace course
