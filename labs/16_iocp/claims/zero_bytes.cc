// What does a receive of 0 bytes wait for?

#include "connection.h"

int main() {
  claim::Connection connection;
  connection.show_receive(0);
  connection.show_packet(0);
  connection.client_sends("hello");
  std::puts("The client sends 5 bytes");
  connection.show_packet(INFINITE);
  std::printf("recv -> %d\n", ::recv(connection.server.get(), connection.buffer.data(), 100, 0));
}
