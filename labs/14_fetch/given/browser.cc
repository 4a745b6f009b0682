// Two processes, each with a loop of its own, and one socket pair between them.

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "dialer.h"
#include "event_loop.h"
#include "fetcher.h"
#include "labs/14_fetch/given/page.h"
#include "labs/common/eintr.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/http/names.h"
#include "network.h"
#include "thread_pool.h"

namespace course {

using std::chrono::milliseconds;

constexpr const char* kUsage =
    "usage: browser [--timeout-ms N] [--idle-ms N] URL...   fetches them all at once\n"
    "       browser [--idle-ms N] --commands                as given/page.h describes\n";

struct Arguments {
  std::uint32_t timeout_ms = 30'000;
  std::uint32_t idle_ms = 30'000;
  bool commands = false;
  std::vector<std::string> urls;
};

std::optional<Arguments> parse(std::span<char*> words) {
  Arguments arguments;
  for (; !words.empty(); words = words.subspan(1)) {
    const std::string_view word = words[0];
    if ((word == "--timeout-ms" || word == "--idle-ms") && words.size() > 1) {
      words = words.subspan(1);
      const std::string_view text = words[0];
      std::uint32_t& number = word == "--idle-ms" ? arguments.idle_ms : arguments.timeout_ms;
      const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
      if (error != std::errc{} || end != text.end()) {
        return std::nullopt;
      }
    } else if (word == "--commands") {
      arguments.commands = true;
    } else if (word.starts_with('-')) {
      return std::nullopt;
    } else {
      arguments.urls.emplace_back(word);
    }
  }
  return arguments.commands == arguments.urls.empty() ? std::optional(arguments) : std::nullopt;
}

bool run_network(Fd renderer, const Arguments& arguments) {
  EventLoop loop;
  ThreadPool pool(loop, 4);
  Dialer dialer(loop, pool, look_up);
  Network network(loop, std::move(renderer), dialer, milliseconds(arguments.idle_ms));
  loop.run();
  return true;
}

bool run_renderer(Fd network, const Arguments& arguments) {
  EventLoop loop;
  Fetcher fetcher(loop, std::move(network));
  Page page(loop, fetcher, arguments.commands);
  if (arguments.commands) {
    page.take_commands();
  }
  for (int number = 0; const std::string& url : arguments.urls) {
    page.fetch(std::to_string(++number) + " " + url, url, milliseconds(arguments.timeout_ms));
  }
  loop.run();
  return page.is_whole();
}

bool run(const Arguments& arguments) {
  std::array<int, 2> ends{};
  check("socketpair", ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()));
  Fd renderers(ends[0]), networks(ends[1]);
  // Before there is any loop or thread: fork() would share the one, and leave the other behind.
  // Each closes the other's end, or it would never see that the other has gone.
  const pid_t child = check("fork", ::fork());
  if (child == 0) {
    renderers.close();
    return run_network(std::move(networks), arguments);
  }
  networks.close();
  const bool whole = run_renderer(std::move(renderers), arguments);
  eintr::retry([&] { return ::waitpid(child, nullptr, 0); });
  return whole;
}

}  // namespace course

int main(int argc, char** argv) {
  try {
    if (const auto arguments = course::parse(std::span(argv + 1, argv + argc))) {
      return course::run(*arguments) ? 0 : 1;
    }
    std::fputs(course::kUsage, stderr);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "browser: %s\n", error.what());
    return 1;
  }
}
