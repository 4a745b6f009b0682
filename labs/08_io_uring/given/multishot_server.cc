// Runs the server of the optional task 5.

#include "multishot_server.h"

#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace course::multishot {

void serve(const Options& options) { Server(listen_on_loopback(options.port)).run(); }

}  // namespace course::multishot

int main(int argc, char** argv) { return course::run_server(argc, argv, course::multishot::serve); }
