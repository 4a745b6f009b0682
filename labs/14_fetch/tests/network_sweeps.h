#pragma once

// Sequences that the model of Network does not leave to chance, each with its check.

#include <array>
#include <utility>

namespace course::testing {

constexpr auto kNetworkSweeps = std::to_array<std::pair<const char*, const char*>>({
    // Each use starts the idle time anew.
    {"keep_alive", R"(
        idle_connections_to x 1
        sleep 99
        fetch x
        {sleep 100|}
        server_finishes oldest 0
        sleep 99
        sleep 1)"},
    // A window is for one fetch, and may fill more than once.
    {"backpressure", R"(
        idle_connections_to x 1
        fetch x
        server_sends_until_uncredited oldest 262143
        server_finishes oldest 100
        fetch x
        server_sends_until_uncredited oldest 262144
        credit_one_that_is_over 1000
        credit oldest 300000
        server_sends_until_uncredited oldest 262144
        sleep 100)"},
    // A long queue loses its middle, and goes on in order.
    {"aborts", R"(
        repeat 1100
          fetch x
        dials_succeed
        repeat 1090
          abort_one_that_waits first
        server_finishes oldest 0
        abort oldest
        dials_fail unknown)"},
    // A paused fetch is aborted, with another waiting.
    {"aborts", R"(
        fetch_many x 7
        dials_succeed
        server_sends_until_uncredited oldest 262144
        abort oldest
        dials_succeed
        server_sends_body newest 100)"},
    // Every pooled connection is stale.
    {"stale_connections", R"(
        idle_connections_to x 6
        fetch x
        server_hangs_up_on oldest {closes|resets}
        server_hangs_up_on oldest {closes|resets}
        server_hangs_up_on oldest {closes|resets}
        server_hangs_up_on oldest {closes|resets}
        server_hangs_up_on oldest {closes|resets}
        server_hangs_up_on oldest {closes|resets}
        dials_succeed
        server_hangs_up_on oldest {closes|resets})"},
    // A fetch goes back to the front of a long queue.
    {"stale_connections", R"(
        idle_connections_to x 1
        repeat 300
          fetch x
        server_hangs_up_on oldest closes
        {dials_fail refuses|abort_one_that_waits first})"},
});

}  // namespace course::testing
