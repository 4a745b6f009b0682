#include "gateway.h"

#include <exception>
#include <system_error>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Whether a read failed because there is no such file.
bool is_missing(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::system_error& thrown) {
    return thrown.code() == std::errc::no_such_file_or_directory;
  } catch (...) {
    return false;
  }
}

void Gateway::admit(Fd socket) {
  todo(4);
}

// Answers a client's request, now or when its file has been read.
void Gateway::route(Client& client, const Request& request) {
  todo(4);
}

// Sends a message to every client on the sender's topic. On /echo, sends it back to the sender.
void Gateway::publish(Client& sender, Opcode kind, std::string_view payload) {
  todo(4);
}

// Destroys a client whose socket has closed. If it was its topic's last member, removes the topic.
void Gateway::forget(Client& client) {
  todo(4);
}

// Calls heartbeat() on every client. One shared timer uses less memory than a timer for each.
void Gateway::beat() {
  todo(5);
}

void Gateway::shut_down() {
  todo(5);
}

}  // namespace course
