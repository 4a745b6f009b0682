// Stands in for lab 11's server. Its argument says what to do to the given code.

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>

#include "event_loop.h"
#include "files.h"

namespace {

// Waits until the main thread is asleep, and until it has handled a signal.
void interrupt(pthread_t main) {
  static volatile std::sig_atomic_t handled = 0;
  struct sigaction action{};
  action.sa_handler = [](int) { handled = 1; };
  ::sigaction(SIGUSR1, &action, nullptr);
  for (std::string stat; !stat.contains(") S ");) {
    std::getline(std::ifstream("/proc/self/stat"), stat);
  }
  handled = 0;
  ::pthread_kill(main, SIGUSR1);
  while (handled == 0) {
    std::this_thread::yield();
  }
}

void read_through_signals() {
  ::mkfifo("fifo", S_IRWXU);
  std::thread writer([main = ::pthread_self()] {
    interrupt(main);  // in open()
    std::ofstream fifo("fifo");
    interrupt(main);  // in read()
    fifo << "whole";
  });
  std::puts(course::read_file_sync("fifo").c_str());
  writer.join();
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view what = argv[1];
  course::EventLoop loop;
  if (what == "thread") {
    std::thread([&] { loop.next_tick([] {}); }).join();
  } else if (what == "nested") {
    loop.set_immediate([&] { loop.run(); });
    loop.run();
  } else {
    read_through_signals();
  }
}
