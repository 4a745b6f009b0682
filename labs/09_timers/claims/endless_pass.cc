// Makes one pass over an interval of 1 ms whose callback takes 2 ms, on a fake clock. The loop can
// return to its sockets only when the pass ends.
#include <cstdio>
#include <initializer_list>

constexpr int kGiveUp = 1'000'000;

int main() {
  for (const bool reads_again : {false, true}) {
    int clock = 100;
    int deadline = 100;
    const auto fire = [&] {
      deadline = clock + 1;  // The period counts from the start of the callback.
      clock += 2;
    };

    int now = clock;
    int fired = 0;
    for (; deadline <= now && fired < kGiveUp; ++fired) {
      fire();
      if (reads_again) {
        now = clock;
      }
    }
    std::printf("Reading the clock %s:\n", reads_again ? "before each timer" : "once");
    std::printf("  callbacks run: %d. The pass %s.\n", fired,
                deadline <= now ? "goes on" : "is over");
  }
}
