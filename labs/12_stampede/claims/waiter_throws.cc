// Runs given/status_flag.h: A's callback throws while B is waiting. Later, C asks.
#include "labs/12_stampede/claims/story.h"

int main() {
  Story story;
  struct Bug {};
  story.ask("A", "x", [](Story&) { throw Bug(); });
  story.ask("B", "x");
  try {
    story.answer();
  } catch (const Bug&) {
    std::puts("  the exception from A comes out of emit");
  }
  story.ask("C", "x");
  story.show();
}
