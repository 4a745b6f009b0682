#pragma once

#include <liburing.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace course {

enum class Operation : std::uint8_t { kAccept, kReceive, kSend, kCancel };

// The kernel's report that one operation has ended.
struct Completion {
  Operation operation;
  int fd;
  int result;  // what accept(), recv() or send() would have returned, or -errno on failure
};

// The operations that can be requested from the kernel. Ring implements this with io_uring. The
// tests of Session implement it with a fake kernel.
//
// An operation is *in flight* from the call that requests it until its one Completion has been
// returned. For all that time its descriptor must stay open, and its buffer belongs to the kernel:
// the bytes must not be moved, changed or freed. A descriptor has at most one operation of each
// kind in flight.
class Requests {
 public:
  virtual ~Requests() = default;

  // The new client's socket is in blocking mode.
  virtual void accept(int listener) = 0;
  virtual void receive(int fd, std::span<char> into) = 0;
  // A send may complete after sending only some of the bytes. It does not raise SIGPIPE.
  virtual void send(int fd, std::string_view bytes) = 0;

  // Asks the kernel to end an operation that is in flight. That operation still completes: with
  // -ECANCELED, or with its normal result if the cancel came too late. There is no Completion for
  // the cancel itself.
  virtual void cancel(int fd, Operation operation) = 0;
};

// An io_uring instance. A request is only added to the submission queue. That takes no system call,
// unless the queue is full. No request is ever refused or dropped, and requests reach the kernel in
// the order in which they were made. If a system call fails, the method throws std::system_error
// with that errno.
class Ring final : public Requests {
 public:
  // `entries` is the size of the submission queue. Many more operations than that may be in flight.
  explicit Ring(unsigned entries);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() override;

  void accept(int listener) override;
  void receive(int fd, std::span<char> into) override;
  void send(int fd, std::string_view bytes) override;
  void cancel(int fd, Operation operation) override;

  // Submits the queued requests and sleeps until an operation is complete, all in one system call.
  // Returns everything that the completion queue then holds, oldest first. The result is empty if a
  // signal interrupts the sleep, and it may be empty after a cancel().
  std::vector<Completion> wait();

 private:
  // The private part is yours to change.
  io_uring ring_{};
};

}  // namespace course
