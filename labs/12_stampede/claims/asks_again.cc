// Runs given/status_flag.h: A asks again, inside the callback that receives its answer.
#include "labs/12_stampede/claims/story.h"

int main() {
  Story story;
  story.ask("A", "x", [](Story& same) { same.ask("A", "x"); });
  story.answer();
  story.show();
}
