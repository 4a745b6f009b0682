// Asks poll, and then epoll, to watch a regular file.
#include <fcntl.h>
#include <sys/epoll.h>

#include "labs/common/claims/claim.h"

int main() {
  const int file = claim::need("open", ::open("empty.txt", O_RDONLY | O_CREAT, 0600));

  pollfd entry{.fd = file, .events = POLLIN, .revents = 0};
  claim::show("poll(the file)", ::poll(&entry, 1, 0));

  const int epoll = claim::need("epoll_create1", ::epoll_create1(0));
  epoll_event event{.events = EPOLLIN, .data = {.fd = file}};
  claim::show("epoll_ctl(ADD, the file)", ::epoll_ctl(epoll, EPOLL_CTL_ADD, file, &event));
}
