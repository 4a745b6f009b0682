// Calls your ask() once, and prints what it returned. The request is TEXT, repeated TIMES times.
//
//   ./lab run 00 -- HOST PORT TEXT [TIMES]

#include <arpa/inet.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <optional>
#include <string>

#include "ask.h"
#include "labs/00_sockets/given/text.h"
#include "labs/common/grading/receipt.h"

namespace {

namespace text = course::text;

constexpr std::size_t kMaxRequest = 100'000'000;

[[gnu::init_priority(101)]] const course::Receipt receipt;

const char* name_of(course::Ending ending) {
  switch (ending) {
    case course::Ending::kClean:
      return "kClean";
    case course::Ending::kReset:
      return "kReset";
    case course::Ending::kRefused:
      return "kRefused";
  }
  return "invalid";
}

int usage() {
  std::fprintf(stderr,
               "usage: ./lab run 00 -- HOST PORT TEXT [TIMES]\n"
               "For example: ./lab run 00 -- 127.0.0.1 9000 hello\n"
               "HOST is an IPv4 address. The request may have up to %zu bytes.\n"
               "To start the server that you drive by hand: ./lab run 00 --driver -- --port 9000\n",
               kMaxRequest);
  return 2;
}

int run(int argc, char** argv) {
  in_addr host{};
  if (argc < 4 || argc > 5 || ::inet_pton(AF_INET, argv[1], &host) != 1) {
    return usage();
  }
  const auto port = text::number<std::uint16_t>(argv[2]);
  const std::string once = text::unescape(argv[3]);
  const auto times = text::number<std::uint32_t>(argc == 5 ? argv[4] : "1");
  if (!port || !times || once.size() * *times > kMaxRequest) {
    return usage();
  }
  std::string request;
  while (request.size() < once.size() * *times) {
    request += once;
  }

  const course::Reply reply = course::ask(argv[1], *port, request);

  std::printf("ask() returned %s, with %zu bytes: %s\n", name_of(reply.ending), reply.bytes.size(),
              text::quote(reply.bytes).c_str());
  receipt.write(name_of(reply.ending) + (' ' + text::hex(reply.bytes)));  // for the grader
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "client: %s\n", error.what());
    return 1;
  }
}
