// What becomes of a receive in flight when its socket is closed?

#include "connection.h"

int main() {
  claim::Connection connection;
  connection.show_receive(100);
  connection.server.close();
  std::puts("closesocket");
  connection.show_packet(INFINITE);
}
