"""The problems about completions have io_uring's answers."""

import ctypes
import errno

from autograder.course.labs import find_lab
from autograder.paths import ENVIRONMENT
from autograder.problems.kinds import completions
from autograder.problems.problem import NONE
from autograder.problems.socket_script import Act
from autograder.tests.problems.comparing import compare
from autograder.tests.problems.loopback import Loopback
from autograder.tests.workspace import needing


class Completion(ctypes.Structure):
    _fields_ = (("user_data", ctypes.c_uint64), ("res", ctypes.c_int32))


def results(script):
    uring = ctypes.CDLL(ENVIRONMENT / "lib/liburing-ffi.so.2")  # It has the inline functions too.
    uring.io_uring_get_sqe.restype = ctypes.POINTER(ctypes.c_char)
    ring, buffer = (ctypes.c_uint64 * 128)(), ctypes.create_string_buffer(1000)
    with Loopback() as net:
        ends = {who: net.accepted(who) for who in completions.CLIENTS}
        assert uring.io_uring_queue_init(8, ring, 0) == 0
        net.callback(uring.io_uring_queue_exit, ring)
        for step in script:
            if step.is_by_client:
                net.take(step)
            elif step.act is Act.SUBMIT:
                assert uring.io_uring_submit(ring) >= 0
            elif step.act is Act.CLOSE:
                ends[step.who].close()
            else:
                entry, label = uring.io_uring_get_sqe(ring), ctypes.c_uint64(ord(step.who))
                if step.act is Act.RECV:
                    ends[step.who].setblocking(True)
                    size = ctypes.c_size_t(step.size)
                    uring.io_uring_prep_recv(entry, ends[step.who].fileno(), buffer, size, 0)
                else:
                    uring.io_uring_prep_cancel64(entry, label, 0)
                    label = ctypes.c_uint64(ord(step.who.lower()))
                uring.io_uring_sqe_set_data64(entry, label)
            # This thread finishes the ring's work on its way out of any system call.
            net.deliver()
        found, completion = {}, ctypes.POINTER(Completion)()
        while uring.io_uring_peek_cqe(ring, ctypes.byref(completion)) == 0:
            res = completion.contents.res
            assert completion.contents.user_data not in found
            found[completion.contents.user_data] = f"-{errno.errorcode[-res]}" if res < 0 else res
            uring.io_uring_cqe_seen(ring, completion)
    return [str(found.get(ord(who), NONE)) for who in completions.CLIENTS]


def test_completions():
    needing(find_lab("08"))
    compare(completions, results, in_child=True)
