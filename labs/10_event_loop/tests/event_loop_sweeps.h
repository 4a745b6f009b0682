#pragma once

// Sequences for event_loop_model.cc that are not left to chance. model.h explains the braces.

#include <array>

// Callbacks of each kind that is called once, and of each that is called in every iteration.
#define ONCE "next_tick a|queue_microtask a|set_timeout a 1|set_immediate a|defer a"
#define AGAIN "on_idle a|on_prepare a|watch_ready_socket a"

// A body that gives every other phase some work, and clears the newest `a`.
#define DISTURBS                                                                    \
  "  busy 20;  peer_sends d;  clear a;  next_tick c;  queue_microtask c;  defer c;" \
  "  set_immediate c;  set_timeout c 0;"

namespace course::testing {

// clang-format off
inline constexpr std::array kEventLoopSweeps{
    // Each kind of callback makes each kind, and then has second thoughts.
    "set_timeout e 10;"
    "{" ONCE "|" AGAIN "|set_interval a 2|watch a none;close a};"
    "  {" ONCE "|" AGAIN "|set_interval a 0|close a};"
    "  {|unref a|stop|throw};"
    "run_for_iterations 3",

    // The first of a crowd disturbs the rest, and adds to them.
    "set_timeout e 5;"
    "watch d readable;"
    "{" ONCE "};"
       DISTURBS
    "  {" ONCE "};"
    "  {|throw};"
    "repeat 4200;"
    "  {" ONCE "}",

    "set_timeout e 5;"
    "watch d readable;"
    "{" ONCE "|" AGAIN "};"
       DISTURBS
    "  {stop|throw};"
    "repeat 300;"
    "  {" ONCE "|" AGAIN "}",

    "set_timeout e 5;"
    "watch d readable;"
    "{" AGAIN "};"
       DISTURBS
    "  on_idle b;  on_prepare b;  watch_ready_socket b;"
    "repeat 1100;"
    "  {" AGAIN "}",

    "set_timeout e 5;"
    "watch d readable;"
    "repeat 1100;"
    "  watch_ready_socket b;"
    "  close b;"
    "watch a none;"
    "watch b none;"
    "close b;"
       DISTURBS
    "  {|throw}",

    // Every one of a crowd has a tick, or throws.
    "repeat 300;"
    "  {" ONCE "};"
    "    {next_tick b|throw}",

    "repeat 1100;"
    "  set_immediate a;"
    "    throw",

    // A callback makes a crowd.
    "set_timeout e 1;"
    "{" ONCE "};"
    "  busy 2;"
    "  next_tick b;"
    "  queue_microtask b;"
    "  repeat 1100;"
    "    {" ONCE "}",

    // A crowd counts for nothing, the one behind it does, and then another comes.
    "set_timeout e 10;"
    "repeat 1100;"
    "  {set_timeout a 1|set_immediate a|on_idle a|watch_ready_socket a};"
    "  clear a;"
    "repeat 300;"
    "  {set_timeout a 1|set_immediate a|on_idle a|watch_ready_socket a};"
    "  unref a;"
    "{set_timeout a 1|set_immediate a|on_idle a|watch_ready_socket a};"
    "run_for_iterations 2;"
    "clear a;"
    "{set_timeout a 1|set_immediate a|on_idle a|watch_ready_socket a}",

    "repeat 4200;"
    "  {set_timeout a 1|set_immediate a};"
    "run_for_iterations 2;"
    "{set_timeout a 1|set_immediate a}",
};
// clang-format on

}  // namespace course::testing
