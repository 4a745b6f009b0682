#include <unordered_map>
#include <utility>

#include "acceptor.h"
#include "connection.h"
#include "epoll_set.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

int main(int argc, char** argv) {
  return course::run_server(argc, argv, [](const course::Options& options) {
    course::Acceptor door(course::listen_on_loopback(options.port));
    course::EpollSet set;
    std::unordered_map<int, course::Connection> clients;
    set.add(door.fd(), EPOLLIN);
    for (;;) {
      for (const auto [fd, events] : set.wait(-1)) {
        if (fd == door.fd()) {
          while (course::Fd socket = door.accept()) {
            const int number = socket.get();
            set.add(number, EPOLLIN);
            clients.emplace(number, std::move(socket));
          }
          continue;
        }
        course::Connection& client = clients.at(fd);
        client.receive();
        client.flush();
        if (client.finished()) {
          clients.erase(fd);
        } else {
          set.modify(fd,
                     (client.wants_read() ? EPOLLIN : 0U) | (client.wants_write() ? EPOLLOUT : 0U));
        }
      }
    }
  });
}
