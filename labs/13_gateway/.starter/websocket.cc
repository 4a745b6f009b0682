#include "websocket.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <system_error>
#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

WebSocket::WebSocket(const Setting& setting, Fd socket) : setting_(setting) {
  todo(1);
}

// Called whenever bytes arrive, in any state.
void WebSocket::receive(std::string_view bytes) {
  todo(1);
}

// Takes the head out of the inbox, if all of it is there.
void WebSocket::read_head() {
  todo(1);
}

void WebSocket::accept(std::string_view key) {
  todo(1);
}

void WebSocket::respond(std::string_view response) {
  todo(1);
}

// Takes every whole frame out of the inbox, for as long as the WebSocket is open.
void WebSocket::read_frames() {
  todo(2);
}

void WebSocket::send(std::string_view frame) {
  todo(2);
}

void WebSocket::close(CloseCode code) {
  todo(2);
}

void WebSocket::heartbeat() {
  todo(3);
}

}  // namespace course
