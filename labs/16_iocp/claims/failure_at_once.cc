// Does an operation that fails at once queue a packet? It is a send, because Wine can report a
// reset to a receive as the end of the stream.

#include "connection.h"

int main() {
  claim::Connection connection;
  connection.client_resets();
  connection.await_arrival();
  std::printf("WSASend -> %s\n", claim::ending(connection.start_send(100)));
  connection.show_packet(0);
}
