#include "pool.h"

#include <memory>
#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Pool::Pool(Port& loop, ULONG_PTR key, int threads) : loop_(loop), key_(key) {
  todo(6);
}

Pool::~Pool() {  // NOLINT(bugprone-exception-escape): a pool that cannot stop ends the program
  todo(6);
}

void Pool::submit(Task work, Task done) {
  todo(6);
}

// What each of the threads does.
void Pool::run_jobs() {
  todo(6);
}

void Pool::on_completion(const Completion& packet) {
  todo(6);
}

}  // namespace course
