// Runs given/status_flag.h: A and B ask for different keys.
#include "labs/12_stampede/claims/story.h"

int main() {
  Story story;
  story.ask("A", "x");
  story.ask("B", "y");
  story.answer();
  story.show();
}
