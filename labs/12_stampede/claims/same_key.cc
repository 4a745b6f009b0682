// Runs given/status_flag.h: A and B ask for the same key.
#include "labs/12_stampede/claims/story.h"

int main() {
  Story story;
  story.ask("A", "x");
  story.ask("B", "x");
  story.answer();
  story.show();
}
