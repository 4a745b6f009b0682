// Runs given/status_flag.h: A's query fails, and then B asks.
#include "labs/12_stampede/claims/story.h"

int main() {
  Story story;
  story.ask("A", "x");
  story.fail();
  story.ask("B", "x");
  story.show();
}
