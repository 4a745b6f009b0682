// A server that you drive by hand. It does nothing until you type a command. Then it makes one
// system call, or two, and shows the result.
//
//   ./lab run 00 --driver -- --port 9000
//
// It holds plain numbers where a real server would hold an Fd, so that you can make mistakes.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>

#include "labs/00_sockets/given/text.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course {
namespace {

constexpr int kMaxDescriptors = 1024;
constexpr std::size_t kMaxRead = 10'000'000;
constexpr std::string_view kSpaces = " \t\r";
constexpr const char* kHelp =
    R"(  accept           take the next connection from the listen queue
  read FD [MOST]   read up to MOST bytes (100 if you do not say)
  send FD TEXT     send the rest of the line; \n is a newline, and \x00 is a zero byte
  half_close FD    tell the client that no more bytes will come
  close FD         close the descriptor
  reset FD         close the descriptor, and make the kernel send a reset
  backlog N        change the limit on the length of the listen queue
  status           list the descriptors, and what is waiting in each
  quit             end the server
FD is a number that accept returned. If a call is waiting, Ctrl-C interrupts it.
)";

// The name that you would write in code, for each error that these commands can meet.
std::string errno_name(int error) {
  constexpr std::array<std::pair<int, const char*>, 7> kNames{{{EBADF, "EBADF"},
                                                               {ECONNRESET, "ECONNRESET"},
                                                               {EINTR, "EINTR"},
                                                               {EINVAL, "EINVAL"},
                                                               {EMFILE, "EMFILE"},
                                                               {ENOTCONN, "ENOTCONN"},
                                                               {EPIPE, "EPIPE"}}};
  const auto* found = std::ranges::find(kNames, error, [](const auto& each) { return each.first; });
  return found == kNames.end() ? std::to_string(error) : found->second;
}

// Prints `call` first, so that you can see when it waits. Then makes it, and prints its result.
template <typename Call>
long show(const std::string& call, Call make) {
  // For as long as the call lasts, Ctrl-C ends the call and not the program.
  struct sigaction interrupt{};
  struct sigaction usual{};
  interrupt.sa_handler = [](int /*signal*/) {};
  ::sigaction(SIGINT, &interrupt, &usual);
  std::printf("  %s ", call.c_str());
  std::fflush(stdout);
  const long result = make();
  const int error = errno;
  ::sigaction(SIGINT, &usual, nullptr);
  if (result < 0) {
    std::printf("→ -1, errno is %s (%s)\n", errno_name(error).c_str(), std::strerror(error));
  } else {
    std::printf("→ %ld\n", result);
  }
  return result;
}

// Removes the first word from `line`, with the spaces around it, and returns that word.
std::string take_word(std::string_view& line) {
  const auto skip_spaces = [&] {
    line.remove_prefix(std::min(line.find_first_not_of(kSpaces), line.size()));
  };
  skip_spaces();
  std::string word(line.substr(0, line.find_first_of(kSpaces)));
  line.remove_prefix(word.size());
  skip_spaces();
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  return word;
}

// What the kernel is holding for this descriptor, if it is a TCP socket.
std::string waiting_in(int fd) {
  tcp_info info{};
  socklen_t size = sizeof info;
  if (::getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) < 0) {
    return "";
  }
  if (info.tcpi_state == TCP_LISTEN) {  // For a listener, Linux gives these two fields a new use.
    return "  listening; in the queue: " + std::to_string(info.tcpi_unacked) +
           "; backlog: " + std::to_string(info.tcpi_sacked);
  }
  int unread = 0;
  ::ioctl(fd, FIONREAD, &unread);
  return "  a connection; unread bytes: " + std::to_string(unread);
}

// The same links that `ls -l /proc/PID/fd` shows.
void show_status() {
  for (int fd = 0; fd < kMaxDescriptors; ++fd) {
    std::array<char, 256> target{};
    const std::string link = "/proc/self/fd/" + std::to_string(fd);
    if (::readlink(link.c_str(), target.data(), target.size() - 1) > 0) {
      std::printf("  %d -> %s%s\n", fd, target.data(), waiting_in(fd).c_str());
    }
  }
}

void read_once(int fd, std::string_view limit) {
  const auto most = text::number<std::size_t>(limit.empty() ? "100" : limit);
  if (!most || *most < 1 || *most > kMaxRead) {
    std::printf("  MOST must be a number from 1 to %zu.\n", kMaxRead);
    return;
  }
  std::string buffer(*most, '\0');
  const long count = show("recv(" + std::to_string(fd) + ", buffer, " + std::to_string(*most) + ")",
                          [&] { return ::recv(fd, buffer.data(), buffer.size(), 0); });
  if (count > 0) {
    std::printf("  the buffer holds %s\n", text::quote(buffer.substr(0, count)).c_str());
  }
}

// Linux lets a socket that is listening already call listen() again, with a new limit.
void set_backlog(int listener, std::string_view limit) {
  const int backlog = text::number<int>(limit).value_or(-1);
  if (backlog < 1) {
    std::printf("  Give a number from 1 up, as in: backlog 2\n");
    return;
  }
  show("listen(" + std::to_string(listener) + ", " + std::to_string(backlog) + ")",
       [&] { return ::listen(listener, backlog); });
}

// Carries out a command that names a descriptor. `rest` is what follows the number.
void act_on(int fd, std::string_view command, std::string_view rest) {
  const std::string number = std::to_string(fd);
  if (command == "read") {
    read_once(fd, rest);
  } else if (command == "send") {
    const std::string bytes = text::unescape(rest);
    show("send(" + number + ", " + text::quote(bytes) + ", " + std::to_string(bytes.size()) + ")",
         [&] { return ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL); });
  } else if (command == "half_close") {
    show("shutdown(" + number + ", SHUT_WR)", [&] { return ::shutdown(fd, SHUT_WR); });
  } else {
    if (command == "reset") {  // With this option, close() gives up the connection at once.
      const linger no_time{.l_onoff = 1, .l_linger = 0};
      show("setsockopt(" + number + ", SO_LINGER, 0 seconds)",
           [&] { return ::setsockopt(fd, SOL_SOCKET, SO_LINGER, &no_time, sizeof no_time); });
    }
    show("close(" + number + ")", [&] { return ::close(fd); });
  }
}

// Returns false for `quit`.
bool obey(int listener, std::string_view line) {
  constexpr std::array kOnDescriptors{"read", "send", "half_close", "close", "reset"};
  line = line.substr(0, line.find_last_not_of(kSpaces) + 1);
  const std::string command = take_word(line);
  if (command == "accept") {
    show("accept(" + std::to_string(listener) + ")",
         [&] { return ::accept(listener, nullptr, nullptr); });
  } else if (command == "backlog") {
    set_backlog(listener, line);
  } else if (command == "status") {
    show_status();
  } else if (std::ranges::contains(kOnDescriptors, command)) {
    const int fd = text::number<int>(take_word(line)).value_or(-1);
    if (fd < 0) {
      std::printf("  Give a descriptor's number, as in: %s 4\n", command.c_str());
    } else if (fd <= STDERR_FILENO) {
      std::printf("  Descriptors 0, 1 and 2 are this terminal. Give one that accept returned.\n");
    } else {
      act_on(fd, command, line);
    }
  } else if (command == "help") {
    std::printf("%s", kHelp);
  } else if (!command.empty() && command != "quit") {
    std::printf("  %s is not one of the server's commands:\n%s", text::quote(command).c_str(),
                kHelp);
  }
  return command != "quit";
}

void serve(const Options& options) {
  // Some terminals and editors leave descriptors open, which would change the numbers that you see.
  for (int fd = STDERR_FILENO + 1; fd < kMaxDescriptors; ++fd) {
    ::close(fd);
  }
  const Fd listener = listen_on_loopback(options.port);
  std::printf("This is process %d. Type help to see the commands.\n", ::getpid());
  std::string line;
  do {
    std::printf("server> ");
    std::fflush(stdout);
  } while (std::getline(std::cin, line) && obey(listener.get(), line));
}

}  // namespace
}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::serve); }
