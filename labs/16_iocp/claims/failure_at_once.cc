// Does a receive that fails at once queue a packet?

#include "connection.h"

int main() {
  claim::Connection connection;
  connection.client_resets();
  connection.await_arrival();
  connection.show_receive(100);
  connection.show_packet(0);
}
