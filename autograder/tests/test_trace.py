import pytest

from autograder.rig.diagnosis import brief
from autograder.system.trace import Parser, Trace


def parse(*lines):
    return list(Parser().feed(lines))


def test_call_split_by_another_thread_is_joined():
    first, second = parse(
        "11  recvfrom(7,  <unfinished ...>",
        '12  write(8, ""..., 5)   = 5',
        "12  --- SIGCHLD {si_signo=SIGCHLD} ---",
        '11  <... recvfrom resumed>""..., 4096, 0, NULL, NULL) = 64',
    )
    assert (first.tid, first.name, first.fd, first.result) == (12, "write", 8, 5)
    assert (second.tid, second.name, second.fd, second.result) == (11, "recvfrom", 7, 64)


@pytest.mark.parametrize(
    ("line", "timeout", "handed_in"),
    [
        ("epoll_wait(4, [...], 256, -1) = 1", None, 0),
        ("epoll_wait(4, [], 256, 0) = 0", 0, 0),
        ("epoll_pwait(4, [...], 1024, 250, [INT TERM], 8) = 1", 0.25, 0),
        ("epoll_pwait2(4, [...], 64, NULL, NULL, 8) = 1", None, 0),
        ("epoll_wait(4, 0x7ffc0, 64, 0) = -1 EINTR (Interrupted system call)", 0, 0),
        ("poll([...], 3002, -1) = 1 ([...])", None, 3002),
        ("poll(NULL, 0, 10) = 0 (Timeout)", 0.01, 0),
        ("ppoll([...], 12, {tv_sec=0, tv_nsec=0}, NULL, 8) = 0 (Timeout)", 0, 12),
        ("pselect6(8, [3 7], [], NULL, NULL, NULL) = 1 (in [7])", None, 8),
        (
            "select(8, [3], NULL, NULL, {tv_sec=1, tv_usec=500000})"
            " = 1 (in [3], left {tv_sec=0, tv_usec=0})",
            1.5,
            8,
        ),
    ],
)
def test_every_spelling_of_a_wait(line, timeout, handed_in):
    [call] = parse(f"1 {line}")
    assert (call.timeout, call.descriptors_handed_in) == (timeout, handed_in)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("recvfrom(7, 0x7f, 16384, 0, NULL, NULL) = -1 EAGAIN (Try again)", "recv(7) → EAGAIN"),
        ("epoll_wait(4, [...], 256, -1) = 2", "epoll_wait → 2 ready"),
        (
            "epoll_ctl(4, EPOLL_CTL_MOD, 7, {events=EPOLLIN|EPOLLOUT, data=0x7}) = 0",
            "epoll_ctl(MOD, 7, EPOLLIN|EPOLLOUT)",
        ),
        ("epoll_ctl(4, EPOLL_CTL_DEL, 7, 0x7f) = -1 EBADF (Bad)", "epoll_ctl(DEL, 7) → EBADF"),
        ("close(7) = 0", "close(7)"),
    ],
)
def test_calls_are_shown_as_a_student_would_write_them(line, shown):
    assert [brief(call) for call in parse(f"1 {line}")] == [shown]


def test_call_in_progress_is_counted_once_when_it_returns(tmp_path):
    log = tmp_path / "log"
    log.write_text("1 close(3) = 0\n1 epoll_wait(4, ")
    trace = Trace(log)
    mark = trace.mark()
    assert [call.name for call in trace.tail()[1]] == ["epoll_wait"]
    log.write_text("1 close(3) = 0\n1 epoll_wait(4, [...], 8, -1) = 1\n")
    assert [(call.name, call.result) for call in trace.calls(mark)] == [("epoll_wait", 1)]


def test_reader_from_now_on_keeps_the_call_in_progress_and_skips_eagain(tmp_path):
    log = tmp_path / "log"
    log.write_text("1 close(3) = 0\n1 read(4, ")
    later = Trace(log).from_now_on()
    with log.open("a") as file:
        file.write(
            '""..., 9) = 9\n1 read(4, 0x1, 9) = -1 EAGAIN (Resource temporarily unavailable)\n'
        )
    assert [(call.name, call.fd, call.result) for call in later.calls()] == [("read", 4, 9)]
