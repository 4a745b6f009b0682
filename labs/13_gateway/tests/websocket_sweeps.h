#pragma once

// Sequences that the model of WebSocket does not leave to chance, each with its check.

#include <array>
#include <utility>

namespace course::testing {

constexpr auto kWebSocketSweeps = std::to_array<std::pair<const char*, const char*>>({
    // Far more than a head may hold comes behind the head.
    {"messages", R"(
        {client_sends_head upgrade|client_sends_head_of_size 8192} held
        {in_the_next on_request;          accept|}
        client_sends_message binary 70000 held
        client_sends_ping 1 now
        accept)"},
    // Thousands of frames come at once, and then nothing does.
    {"fragments", R"(
        client_sends_head upgrade held
        {client_sends_ping 0 now;        accept|}
        repeat 4200
          client_sends_tiny {message|fragment|empty_fragment} held
        client_sends_last_fragment 2 held
        client_sends_ping 1 now
        accept)"},
    // The limit is for each message, and control frames do not count.
    {"bad_frames", R"(
        client_is_accepted
        client_makes_its_message_the_longest
        client_sends_ping 125 now
        client_sends_last_fragment 0 now
        client_sends_fragment text 70000 now
        {client_sends_last_fragment 300|client_sends_bad_frame one_byte_too_long} now)"},
    // Each bad frame, wherever it comes.
    {"bad_frames", R"(
        client_sends_head upgrade held
        {client_sends_message text 2|client_sends_fragment text 0|client_sends_fragment binary 1} held
        client_sends_bad_frame {out_of_order|out_of_order_and_empty|unmasked|long_ping|not_utf8|huge} held
        client_sends_ping 1 now
        accept)"},
    // It begins to close in the middle of a crowd of frames, or behind them.
    {"closing", R"(
        client_is_accepted
        in_the_next on_message
          {close 1001|send 70000}
        repeat 1100
          client_sends_tiny message held
        client_sends_close 3000 now
        sleep 300)"},
    // Last words, of each kind, to a client that is paused.
    {"closing", R"(
        client_is_accepted
        send 200000
        client_sends_message text 0 now
        {close 1001|client_sends_close 1000 now|client_sends_bad_frame unmasked now}
        {|client_floods_it_while_closing})"},
    // The queue is full to the byte.
    {"slow_clients", R"(
        client_is_accepted
        send_until_queued 4194304
        {client_sends_ping 0 held|send 0}
        client_sends_message text 0 now)"},
    // It falls behind a second time, by any kind of frame.
    {"slow_clients", R"(
        client_is_accepted
        client_falls_behind_and_is_paused
        client_reads_all
        send_until_queued 65536
        {client_sends_ping 1|client_sends_message text 0|client_sends_fragment text 1} now
        client_sends_ping 2 now
        {client_reads_all|close 1001;        sleep 299;        sleep 1})"},
    // Any byte is an answer, but only to one Ping.
    {"heartbeat", R"(
        client_is_accepted
        {client_sends_fragment text 1 now|client_falls_behind_and_is_paused|}
        heartbeat
        {client_sends_pong 9|client_sends_ping 0|client_sends_fragment text 0} held
        client_sends_some_of_what_is_held {1|200}
        heartbeat
        heartbeat)"},
});

}  // namespace course::testing
