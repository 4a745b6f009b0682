// For the claims that measure what idle connections cost.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>

#include <ctime>

#include "labs/common/claims/claim.h"

namespace claim {

// Lets this process use every descriptor below `limit`, and no other.
inline void limit_descriptors(rlim_t limit) {
  rlimit limits{};
  need("getrlimit", ::getrlimit(RLIMIT_NOFILE, &limits));
  limits.rlim_cur = limit;
  need("setrlimit", ::setrlimit(RLIMIT_NOFILE, &limits));
}

// A new connection. The client's descriptor is 1,024 or more, which leaves the low numbers for the
// server. So a thousand of these need limit_descriptors(2100).
inline Connection idle_connection(int listener) {
  const int low = connect_to(listener);
  const int client = need("fcntl", ::fcntl(low, F_DUPFD, 1024));
  ::close(low);
  const int server = need("accept", ::accept(listener, nullptr, nullptr));
  // Ending with a reset frees the port at once. Otherwise the kernel keeps it for a minute.
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  need("setsockopt", ::setsockopt(server, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once));
  return {.client = client, .server = server};
}

// The CPU time of one run of `work`, in microseconds. It is the best of 20 rounds of 10 runs.
template <typename Work>
double microseconds_for(Work work) {
  const auto now = [] {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
  };
  double best = 0;
  for (int round = 0; round < 20; ++round) {
    const double start = now();
    for (int run = 0; run < 10; ++run) {
      work();
    }
    const double each = (now() - start) / 10;
    best = round == 0 || each < best ? each : best;
  }
  return best;
}

}  // namespace claim
