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

// Sends a message to everyone on the sender's topic; or back to it, if it is on /echo.
void Gateway::publish(Client& sender, Opcode kind, std::string_view payload) {
  todo(4);
}

// Destroys a client whose socket has closed, and its topic if it was the last there.
void Gateway::forget(Client& client) {
  todo(4);
}

// Gives every client its heartbeat. One timer for all takes less memory than one for each.
void Gateway::beat() {
  todo(5);
}

void Gateway::shut_down() {
  todo(5);
}

}  // namespace course
