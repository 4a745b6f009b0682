#pragma once

#include <liburing.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace course {

enum class Operation : std::uint8_t { kAccept, kReceive, kSend, kCancel };

// An operation is over.
struct Completion {
  Operation operation;
  int fd;
  int result;  // what accept(), recv() or send() would have returned; or minus the errno
};

// What can be asked of the kernel. A Ring does the asking; in Session's tests, a pretend one does.
//
// An operation is *in flight* from the call here until its one Completion has been handed out. For
// all that time its descriptor must stay open, and its bytes belong to the kernel: they must not be
// moved, changed or freed. A descriptor has at most one operation of each kind in flight.
class Requests {
 public:
  virtual ~Requests() = default;

  // The new client's socket is a blocking one.
  virtual void accept(int listener) = 0;
  virtual void receive(int fd, std::span<char> into) = 0;
  // It may send only a part, and raises no SIGPIPE.
  virtual void send(int fd, std::string_view bytes) = 0;

  // Hurries an operation that is in flight. It still completes: with -ECANCELED or, if this came
  // too late, with its own result. The cancelling has no Completion of its own.
  virtual void cancel(int fd, Operation operation) = 0;
};

// An io_uring instance. Requests are only queued, with no system call, unless the queue is full.
// None is ever refused or dropped, and they reach the kernel in the order made. When the kernel
// refuses a call, a method throws std::system_error with that errno.
class Ring final : public Requests {
 public:
  // `entries` is the size of the submission queue. Far more than that may be in flight.
  explicit Ring(unsigned entries);
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() override;

  void accept(int listener) override;
  void receive(int fd, std::span<char> into) override;
  void send(int fd, std::string_view bytes) override;
  void cancel(int fd, Operation operation) override;

  // In one system call, submits what is queued and sleeps until something is complete. Returns all
  // that the completion queue then holds, oldest first. That is nothing if a signal ends the sleep,
  // and may be nothing after a cancel().
  std::vector<Completion> wait();

 private:
  // The private part is yours to change.
  io_uring_sqe* free_entry();

  io_uring ring_{};
};

}  // namespace course
