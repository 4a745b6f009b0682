"""Every system call by which a server can do each thing."""

READS = frozenset({"read", "readv", "recvfrom", "recvmsg", "recvmmsg", "splice"})
WRITES = frozenset({"write", "writev", "sendto", "sendmsg", "sendmmsg"})
ACCEPTS = frozenset({"accept", "accept4"})
SELECTS = frozenset({"select", "pselect6"})
POLLS = frozenset({"poll", "ppoll"})
EPOLL_WAITS = frozenset({"epoll_wait", "epoll_pwait", "epoll_pwait2"})
WAITS = SELECTS | POLLS | EPOLL_WAITS
SIGNAL_WAITS = frozenset({"rt_sigtimedwait", "rt_sigsuspend", "pause"})
RING_WAITS = frozenset({"io_uring_enter"})
SOCKET_CALLS = READS | WRITES | {"ioctl", "fcntl", "getsockopt", "getpeername"}
