"""Chooses the likely cause of a Windows server's failure, from its journal."""

from collections.abc import Sequence

from autograder.errors import Cause, finding
from autograder.rig.journal import Entry, Journal

_IN_FLIGHT = "Until you take its packet from the port, an operation's memory belongs to Windows."

# What the grader's half stops a program for.
FAULTS = {
    "freed_in_flight": f"{_IN_FLIGHT} That is so even after closesocket() or CancelIoEx(), which "
    "only hurry the packet. Destroy a session only when nothing of it is in flight.",
    "send_buffer_freed": f"{_IN_FLIGHT} A vector or a string frees its old bytes when it grows. "
    "Keep new bytes in a second buffer until the send is done.",
    "send_buffer_changed": f"{_IN_FLIGHT} Windows may read the bytes at any time until then. Keep "
    "new bytes in a second buffer until the send is done.",
    "overlapped_changed": f"{_IN_FLIGHT} Fill an OVERLAPPED with zeros only just before you start "
    "its own operation, when you know that it is not in flight.",
    "buffer_shared": f"{_IN_FLIGHT} So each receive needs a buffer of its own, and bytes cannot be "
    "sent from a buffer that a receive is filling.",
    "overlapped_reused": "Each operation in flight needs an OVERLAPPED of its own. Either two "
    "share one, or an operation is started again before its packet has come.",
    "packet_not_awaited": "An operation that succeeds at once still queues a packet. Treat that "
    "result as you treat WSA_IO_PENDING, and do nothing more until the packet comes.",
    "overlapped_not_zeroed": "An OVERLAPPED must be filled with zeros before each operation.",
    "local_in_flight": f"{_IN_FLIGHT} A local variable is gone by then. Make it a member.",
    "no_room_for_addresses": "AcceptEx always writes both addresses. Each needs "
    "sizeof(sockaddr_in) + 16 bytes.",
    "attached_late": "Attach the listener before the first AcceptEx. If a client comes in between, "
    "that accept has no packet, and the server never accepts again.",
    "closed_twice": "A Socket closes its socket when it is destroyed. To close it earlier, call "
    "its close(), and not closesocket(). By the second time, the number may be another client's.",
    "bad_free": "An object is destroyed twice. Which pointer owns it?",
    "crash": "A bad pointer was followed, or a recursion did not end. Look for an object that is "
    "used after it has been destroyed, and for a null argument that Windows needs.",
    "abort": "It aborted, for the reason on stderr: a failed assertion, an index out of range, or "
    "an exception that nothing caught.",
}

_BLOCKS = finding(
    "blocking_call",
    "The loop's thread is inside a call that blocks, so no other client is served. The only call "
    "in which it may sleep is the wait on the port.",
)
_UNATTACHED = finding(
    "socket_not_attached",
    "An operation was started on a socket that is not attached to a port, so no packet will come. "
    "Attach each socket first. A client's socket does not inherit the listener's port.",
)
_WRONG_PORT = finding(
    "socket_on_another_port",
    "A socket is attached to a port on which no thread waits. CreateIoCompletionPort makes a new "
    "port unless its second argument is an existing one.",
)
_NO_CONTEXT = finding(
    "no_accept_context",
    "A socket from AcceptEx needs SO_UPDATE_ACCEPT_CONTEXT before getpeername() works on it.",
)
_PENDING_AS_ERROR = finding(
    "pending_taken_for_error",
    "The server gave up on an operation that had begun well. WSA_IO_PENDING is not a failure: it "
    "says that the result will come as a packet.",
)
_SUCCESS_AS_ERROR = finding(
    "success_taken_for_error",
    "The server gave up on an operation that had succeeded at once. WSARecv and WSASend then "
    "return 0, and a packet still comes. Look at the last error only if the call did not return 0.",
)
_ACCEPT_WITH_DATA = finding(
    "accept_waits_for_data",
    "AcceptEx was given room for data, so it does not complete until the client sends, and it then "
    "takes those bytes. Give it a length of 0.",
)
_REPEATS = 50  # of one call, with nothing gained, that count as a spin


def of_a_fault(fault: Entry, history: Sequence[Entry]) -> Cause:
    """`history` has the calls on the socket whose memory it was."""
    cause = fault.event.removeprefix("fault:")
    # A session that is destroyed too early may free its send's buffer first.
    if cause == "send_buffer_freed" and (_saw_end(history) or any(e.is_a_failure for e in history)):
        cause = "freed_in_flight"
    return finding(cause, FAULTS[cause])


def of_a_spin(entries: Sequence[Entry]) -> Cause | None:
    """The server is running, and does not sleep."""
    latest = entries[-10 * _REPEATS :]
    if sum(each.event == "no_socket" for each in latest) >= _REPEATS:
        return finding(
            "no_socket_spin",
            "The server tries again and again to make a socket. When Windows refuses one, return "
            "with no accept in flight, and try again in resume().",
        )
    if sum(each.event == "done_receive" and not each.number for each in latest) >= _REPEATS:
        sockets = {each.socket for each in latest if each.event == "done_receive"}
        if len(sockets) < 5 and all(e.number for e in latest if e.event == "start_receive"):
            return finding(
                "receives_after_the_end",
                "A receive of 0 bytes is the end of the stream, and every later receive gives the "
                "same at once. Start no more of them for that client.",
            )
    return None


def of_an_end(entries: Sequence[Entry], said: str) -> Cause | None:
    """The server has exited. `said` is the end of its stderr."""
    if "WSA_IO_PENDING" in said:
        return _PENDING_AS_ERROR
    last = next((each for each in reversed(entries) if each.event != "close"), None)
    if last and last.event == "no_socket":
        return finding(
            "fatal_no_socket",
            "The server ends when Windows has no socket for it. It must go on serving the clients "
            "that it has, and accept again when one has left.",
        )
    if last and last.is_a_failure and "CreateIoCompletionPort(-1)" in last.text:
        return finding(
            "attaches_no_socket",
            "The Socket that was attached is empty. Either the accept had failed, or this is an "
            "old session that has closed its socket: a socket's number is not a safe key.",
        )
    if last and last.is_a_failure and "CreateIoCompletionPort" in last.text:
        return finding(
            "cannot_be_attached",
            "A socket can be attached only once, and only if it was made with WSA_FLAG_OVERLAPPED.",
        )
    if last and last.is_a_failure and last.socket:
        return finding(
            "fatal_client_error",
            "The server ends when one operation fails. That is about one client, and should end "
            "only that client's connection, whichever error it is."
            + " A failed operation's packet is not a failed wait."
            * last.event.startswith("done_"),
        )
    return None


def of_a_sleeper(
    journal: Journal, socket: int | None, blocked: Sequence[Entry], *, has_sessions: bool
) -> Cause | None:
    """`socket` is that of the client that was left waiting: 0 if it has none, and None if the
    failure names no client. `blocked` has the call that each thread is in."""
    events = {each.event for each in journal.entries}
    waited_on = {e.number for e in journal.entries if e.event in {"wait", "peek"}}
    loops = {e.thread for e in journal.entries if e.event.startswith("start_")}
    if any(each.event == "enter" and each.thread in loops for each in blocked):
        return _BLOCKS
    if "unattached" in events:
        return _UNATTACHED
    if waited_on and {e.number for e in journal.entries if e.event == "attach"} - waited_on:
        return _WRONG_PORT
    if "no_context" in events:
        return _NO_CONTEXT
    if "accept_with_data" in events:
        return _ACCEPT_WITH_DATA
    if not socket and (cause := _of_accepting(journal, events, was_left=socket == 0)):
        return cause
    if not has_sessions:
        return None
    suspects = [socket] if socket else sorted(journal.clients) if socket is None else []
    histories: dict[int, list[Entry]] = {each: [] for each in suspects}
    for entry in journal.entries:
        histories.get(entry.socket, []).append(entry)
    return next(filter(None, (_of_a_session(journal, *each) for each in histories.items())), None)


def _of_accepting(journal: Journal, events: set[str], *, was_left: bool) -> Cause | None:
    if journal.accepts_in_flight or "direct_accept" in events:
        return None
    accepting = (e for e in journal.entries if e.event == "no_socket" or "AcceptEx" in e.text)
    last = next(reversed(list(accepting)), None)
    if not (last or was_left):  # A test of the port or the pool has no acceptor.
        return None
    if last and last.event == "no_socket":
        return _of_no_socket(journal.entries) if was_left else None
    if last and last.is_a_failure:
        return finding(
            "accept_not_retried",
            "No accept has been in flight since one failed. That failure was about one client, so "
            "start another accept. After a failure at once, no packet comes to prompt that.",
        )
    return finding(
        "no_accept_in_flight",
        "No accept is in flight. Each AcceptEx gives one client, so start the next whenever one "
        "completes.",
    )


def _of_no_socket(entries: Sequence[Entry]) -> Cause:
    events = [each.event for each in entries if each.event not in {"wait", "peek"}]
    if events[-2:] == ["no_socket", "close"]:
        return finding(
            "asks_before_closing",
            "The server asked for a new socket just before it closed an old one, so Windows "
            "refused. Close first. A Socket that is about to be assigned to, or that a task or a "
            "local variable still owns, is open until you call its close().",
        )
    return finding(
        "accept_not_resumed",
        "No accept has been in flight since Windows refused a socket. Call the acceptor's resume() "
        "whenever a client's socket has been closed. It must try again each time, even if its last "
        "try was refused.",
    )


def _saw_end(history: Sequence[Entry]) -> bool:
    """A receive that had no buffer gives 0 bytes too."""
    has_buffers = all(each.number for each in history if each.event == "start_receive")
    receives = {"direct_receive", *["done_receive"] * has_buffers}
    return any(each.event in receives and not each.number for each in history)


def _of_a_closed_session(history: Sequence[Entry], *, serves_nobody: bool) -> Cause | None:
    before = history[: [each.event for each in history].index("close")]
    if any(each.is_a_failure for each in before) or _saw_end(before):
        return None
    if serves_nobody:
        return finding(
            "closed_unserved",
            "The accept succeeded, but the client's socket was closed before any receive. Follow "
            "that Socket from the packet, whose error should be 0, into its session.",
        )
    if before[-1].event.startswith("start_") and "done at once" in before[-1].text:
        return _SUCCESS_AS_ERROR
    has_heard = any(each.event.startswith("done_") for each in before)
    is_pending = any("WSA_IO_PENDING" in each.text for each in before[-2:])
    return _PENDING_AS_ERROR if is_pending and not has_heard else None


def _of_a_session(journal: Journal, socket: int, history: Sequence[Entry]) -> Cause | None:
    flying = [kind for kind in ("receive", "send") if journal.in_flight[socket, kind]]
    failures = [each for each in history if each.is_a_failure]
    events = [each.event for each in history]
    if socket not in journal.clients:
        serves_nobody = not journal.since(0, "start_receive", "direct_receive", "post")
        return _of_a_closed_session(history, serves_nobody=serves_nobody)
    if "attach" not in events:  # It has no session yet, as while it is being looked up.
        return None
    if any("WSAEWOULDBLOCK" in each.text for each in failures):
        return finding(
            "would_block_taken_for_pending",
            "From an overlapped call, WSAEWOULDBLOCK is a failure like any other: the operation "
            "never began, and has no packet. Only WSA_IO_PENDING means that it has begun.",
        )
    if failures and flying:
        since = events[history.index(failures[0]) :]
        if f"start_{flying[0]}" in since:
            return finding(
                "starts_after_failure",
                "The session starts a new operation after one has failed, and so never finishes. "
                "A cancelled operation may still succeed, and that must not start the next.",
            )
        return finding(
            "other_not_cancelled",
            f"One operation has failed, and the {flying[0]} is left in flight. End it with "
            "closesocket() or CancelIoEx(), and then wait for its packet.",
        )
    if failures and any(each.event == "refused" for each in failures):
        return finding(
            "waits_for_no_packet",
            "An operation failed at once, and its session is still there. No packet comes for "
            "such an operation. So it is not in flight, and the session may have finished already, "
            "even in start().",
        )
    if not flying and (failures or _saw_end(history)):
        return finding(
            "finished_not_dropped",
            "The client has finished, and nothing is in flight, but its socket is still open. Look "
            "at finished(), and at where the loop asks it.",
        )
    if not flying:
        return finding(
            "nothing_in_flight",
            "Nothing is in flight for this client, so no packet will ever come for it. After each "
            "packet, start whatever the two rules in session.h need.",
        )
    return None
