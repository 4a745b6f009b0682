// Does a receive that succeeds at once queue a packet?

#include "connection.h"

int main() {
  claim::Connection connection;
  connection.client_sends("hello");
  connection.await_arrival();
  connection.show_receive(100);
  connection.show_packet(0);
}
