// Helps this lab's claims to set up a ring, and to read its completions.
#pragma once

#include <liburing.h>

#include "labs/common/claims/claim.h"

// Like claim::need(), for liburing, whose functions return minus the error.
inline void need_ring(const char* call, int result) {
  errno = -result;
  claim::need(call, result);
}

inline void set_up(io_uring& ring, io_uring_params params = {}) {
  need_ring("io_uring_setup", io_uring_queue_init_params(8, &ring, &params));
}

inline void submit(io_uring& ring) { need_ring("io_uring_submit", io_uring_submit(&ring)); }

// Sleeps until an operation completes, and prints its result.
inline void show_completion(io_uring& ring, const char* operation) {
  io_uring_cqe* done = nullptr;
  need_ring("io_uring_wait_cqe", io_uring_wait_cqe(&ring, &done));
  errno = -done->res;
  claim::show(operation, done->res);
  io_uring_cqe_seen(&ring, done);
}
