#include "labs/common/testing/threads.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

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

}  // namespace course::testing
