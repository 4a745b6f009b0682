#include "dialer.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <exception>
#include <memory>

namespace course {

// The Coalescer's loader: calls look_up_ on a worker.
void Dialer::resolve(const std::string& host, Deliver deliver) {
  // SOLUTION task 3
  const auto found = std::make_shared<std::string>();
  pool_.submit([found, host, look_up = look_up_] { *found = look_up(host); },
               [found, deliver = std::move(deliver)](const std::exception_ptr& error) {
                 deliver(error ? std::unexpected(error) : Answer(*found));
               });
  // END SOLUTION
}

void Dialer::dial(const std::string& host, std::uint16_t port, Done done) {
  // SOLUTION task 3
  names_.get(host, [this, port, done = std::move(done)](const Answer& found) mutable {
    if (!found) {
      return done(std::unexpected(Problem::kUnknownHost));
    }
    try_addresses(addresses_in(*found, port), std::move(done));
  });
  // END SOLUTION
}

// Connects to the first of `addresses`. If that fails, goes on to the rest.
void Dialer::try_addresses(std::vector<Address> addresses, Done done) {
  // SOLUTION task 3
  if (addresses.empty()) {
    return done(std::unexpected(Problem::kCannotConnect));
  }
  const Address address = addresses.front();
  addresses.erase(addresses.begin());
  Fd socket(::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  Fd watched(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));  // A watcher closes what it is given.
  if (!socket || !watched ||
      (::connect(socket.get(), address.get(), address.size) < 0 && errno != EINPROGRESS)) {
    return try_addresses(std::move(addresses), std::move(done));
  }
  // Writable means that the attempt is over, and not that it worked.
  const auto watcher = std::make_shared<Handle>();
  *watcher = loop_.watch(std::move(watched), kWritable,
                         [this, watcher, socket = std::move(socket), rest = std::move(addresses),
                          done = std::move(done)](Events) mutable {
                           loop_.close(*watcher);
                           int error = 0;
                           socklen_t size = sizeof error;
                           ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
                           if (error != 0) {
                             return try_addresses(std::move(rest), std::move(done));
                           }
                           done(std::move(socket));
                         });
  // END SOLUTION
}

}  // namespace course
