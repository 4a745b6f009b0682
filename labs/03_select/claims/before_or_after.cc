// Opens one socket before 2,000 files, and one after them.
#include <fcntl.h>
#include <sys/select.h>

#include "labs/common/claims/claim.h"
#include "labs/common/claims/idle.h"

void open_a_socket(const char* when) {
  const int fd = claim::need("socket", ::socket(AF_INET, SOCK_STREAM, 0));
  std::printf("The socket opened %s the files is %d, which %s in an fd_set.\n", when, fd,
              fd < FD_SETSIZE ? "fits" : "does not fit");
}

int main() {
  claim::limit_descriptors(2100);
  open_a_socket("before");
  for (int count = 0; count < 2000; ++count) {
    claim::need("open", ::open("/dev/null", O_RDONLY));
  }
  open_a_socket("after");
}
