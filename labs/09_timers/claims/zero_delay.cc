// Makes one pass over a timer whose callback arms it again. The loop can return to its sockets only
// when the pass ends. The clock is a fake one, which does not move during the pass.
#include <cstdio>
#include <initializer_list>

constexpr int kGiveUp = 1'000'000;

int main() {
  for (const int delay : {0, 1}) {
    const int now = 100;
    int deadline = 100;
    const auto callback = [&] { deadline = now + delay; };

    int fired = 0;
    for (; deadline <= now && fired < kGiveUp; ++fired) {
      callback();
    }
    std::printf("With a delay of %d ms, callbacks run: %d. The pass %s.\n", delay, fired,
                deadline <= now ? "goes on" : "is over");
  }
}
