#pragma once

// Sequences for tcp_model.cc that are not left to chance. model.h explains the braces.

#include <array>

namespace course::testing {

inline constexpr std::array kTcpSweeps{
    // Each way of ending meets each state, with or without bytes in the same wake-up.
    R"(
    {|leave_out on_end}
    write_with_done {0|5|80000}
    {|pause}
    {|end}
    {|peer_sends 65536}
    {peer_half_closes|peer_closes|close}
    run_until_quiet
    resume)",

    // Each handler acts, and perhaps throws. Then all of it happens a second time.
    R"(
    socket_takes_more_at_once
    in_the_next {on_data|on_end|on_drain|on_close}
      {|pause|end|close|write_with_done 150000}
      {|throw}
    write_with_done 150000
    write 150000
    peer_sends 65537
    peer_reads_to_the_last_byte
    resume
    write_with_done 150000
    write 150000
    peer_sends 5
    peer_half_closes
    peer_reads_to_the_last_byte
    resume
    end)",

    // A crowd of writes succeeds or fails together, and the first to hear disturbs the rest.
    R"(
    write 20000
    write_with_done 1
      {throw|close|end|write_with_done 5}
    repeat 300
      write_a_little_with_done 1
    {|peer_closes})",

    R"(
    write 20000
    write_with_done 1
      throw
    repeat 1100
      write_a_little_with_done 1
    {end|close|peer_closes})",

    // Over 1 MiB is queued when something happens, and afterwards it is used again.
    R"(
    socket_takes_more_at_once
    repeat 10
      write_with_done 150000
    peer_reads 150000
    run_one_iteration
    {peer_sends 5|end|close|peer_half_closes|peer_closes|pause}
    run_until_quiet
    peer_reads_to_the_last_byte
    repeat 2
      write_with_done 150000)",
};

}  // namespace course::testing
