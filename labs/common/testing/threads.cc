#include "labs/common/testing/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>

#include "labs/common/fd.h"

namespace course::testing {

std::vector<pid_t> threads() {
  std::vector<pid_t> found;
  if (DIR* folder = ::opendir("/proc/self/task")) {
    while (const dirent* entry = ::readdir(folder)) {
      if (entry->d_name[0] != '.') {
        found.push_back(std::stoi(entry->d_name));
      }
    }
    ::closedir(folder);
  }
  return found;
}

bool asleep(pid_t thread) {
  std::ifstream file("/proc/self/task/" + std::to_string(thread) + "/stat");
  std::string line;
  std::getline(file, line);
  return line.contains(") S ");
}

bool others_asleep() {
  return std::ranges::all_of(threads(), [](pid_t id) { return id == ::gettid() || asleep(id); });
}

void report_waiting(const std::string& goal) {
  // The grader makes the file, so a test that is run by hand leaves nothing behind. dprintf() does
  // not call the write() that lab 11's tests stand in front of.
  if (const Fd file{::open("waiting.txt", O_WRONLY | O_APPEND | O_CLOEXEC)}) {
    ::dprintf(file.get(), "%d\t%s\n", ::gettid(), goal.c_str());
  }
}

}  // namespace course::testing
