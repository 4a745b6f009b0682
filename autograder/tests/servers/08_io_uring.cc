// Lab 08 in another style: each client has one operation in flight, so it never needs a cancel. An
// idle one has only a poll request, and no buffer. The accept is multishot, the user data is a
// pointer, submitting and waiting are separate calls, and the ring also closes the sockets. It logs
// the local time, for which libc reads a file.

#include <liburing.h>
#include <poll.h>

#include <ctime>
#include <vector>

#include "support.h"

namespace independent {
namespace {

constexpr size_t kChunkSize = std::size_t{32} * 1024;

struct Client {
  enum class Step : std::uint8_t { kPolling, kReading, kWriting, kClosing };

  int fd;
  Step step = Step::kPolling;
  std::unique_ptr<std::array<char, kChunkSize>> chunk = nullptr;
  size_t start = 0;
  size_t end = 0;
};

class Server {
 public:
  explicit Server(Descriptor listener) : listener_(std::move(listener)) {
    const std::time_t now = std::time(nullptr);
    std::fprintf(stderr, "started %s", std::ctime(&now));
    OrDie(io_uring_queue_init(64, &ring_, 0), "io_uring_queue_init");
    AskForClients();
  }

  [[noreturn]] void Run() {
    while (true) {
      io_uring_submit(&ring_);
      io_uring_cqe* entry = nullptr;
      if (io_uring_wait_cqe(&ring_, &entry) < 0) {
        continue;
      }
      do {
        const io_uring_cqe done = *entry;
        io_uring_cqe_seen(&ring_, entry);
        if (auto* client = static_cast<Client*>(io_uring_cqe_get_data(&done))) {
          Continue(client, done.res);
        } else {
          Admit(done);
        }
      } while (io_uring_peek_cqe(&ring_, &entry) == 0);
    }
  }

 private:
  io_uring_sqe* Entry(Client* client) {
    io_uring_sqe* entry = nullptr;
    while ((entry = io_uring_get_sqe(&ring_)) == nullptr) {
      io_uring_submit(&ring_);
    }
    io_uring_sqe_set_data(entry, client);
    return entry;
  }

  void AskForClients() {
    io_uring_prep_multishot_accept(Entry(nullptr), listener_.fd(), nullptr, nullptr, 0);
  }

  void Admit(const io_uring_cqe& done) {
    if (done.res >= 0) {
      Ask(new Client{.fd = done.res}, Client::Step::kPolling);
    }
    table_full_ = done.res == -EMFILE;
    if (!table_full_ && (done.flags & IORING_CQE_F_MORE) == 0) {
      AskForClients();
    }
  }

  void Ask(Client* client, Client::Step step) {
    io_uring_sqe* entry = Entry(client);
    switch (client->step = step) {
      case Client::Step::kPolling:
        client->chunk.reset();
        return io_uring_prep_poll_add(entry, client->fd, POLLIN);
      case Client::Step::kReading:
        client->chunk = std::make_unique_for_overwrite<std::array<char, kChunkSize>>();
        return io_uring_prep_read(entry, client->fd, client->chunk->data(), kChunkSize, 0);
      case Client::Step::kWriting:
        return io_uring_prep_send(entry, client->fd, client->chunk->data() + client->start,
                                  client->end - client->start, 0);
      case Client::Step::kClosing:
        return io_uring_prep_close(entry, client->fd);
    }
  }

  void Continue(Client* client, int result) {
    using enum Client::Step;
    if (client->step == kClosing) {
      delete client;
      if (std::exchange(table_full_, false)) {
        AskForClients();
      }
    } else if (result <= 0) {
      Ask(client, kClosing);
    } else if (client->step == kPolling) {
      Ask(client, kReading);
    } else if (client->step == kReading) {
      client->start = 0;
      client->end = result;
      Ask(client, kWriting);
    } else {
      client->start += result;
      Ask(client, client->start < client->end ? kWriting : kPolling);
    }
  }

  Descriptor listener_;
  io_uring ring_ = {};
  bool table_full_ = false;
};

}  // namespace
}  // namespace independent

int main(int argc, char** argv) {
  independent::Server(independent::Start(argc, argv, SOMAXCONN, 0)).Run();
}
