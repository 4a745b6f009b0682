"""Advice for the compile errors that students meet most often in these labs."""

import re

from autograder.errors import Cause, finding
from autograder.model.compile_errors import CompilerError

_OWNER = r"course::(?:Fd|Connection)\b(?!::)"
_COPYING = (
    r"deleted function|construct_at|(?:must be|not) (?:\w+ )?constructible|::tuple\(|insert\(<brace"
)
_COPIES_AN_OWNER = finding(
    "copies_a_descriptor",
    "This copies an Fd, or something that holds one, such as a Connection. An Fd closes its "
    "descriptor when it is destroyed, so it cannot be copied: the descriptor would be closed "
    "twice. Hand it over with std::move(...), or refer to it with a reference (auto&). In a "
    "lambda, capture it as [fd = std::move(fd)].",
)
_NEEDS_MUTABLE = finding(
    "lambda_needs_mutable",
    "What a lambda captures by value is const inside it. To change it, move from it or call it, "
    "the lambda must be `mutable`, as in [x = std::move(x)]() mutable { ... }.",
)
_COPIES_A_CALLBACK = finding(
    "copies_a_callback",
    "This copies a callback, or something that holds one. A std::move_only_function cannot be "
    "copied. Hand it over with std::move(...). In a lambda, capture it as "
    "[callback = std::move(callback)].",
)
_NOT_COPYABLE = finding(
    "function_must_be_copyable",
    "A std::function copies the lambda that it is given, and this lambda has captured something "
    "that cannot be copied, such as an Fd. Use std::move_only_function.",
)
_NOT_AN_INT = finding(
    "fd_is_not_an_int",
    "An Fd is not an int. Where a function needs the descriptor's number, pass fd.get().",
)
_NO_DEFAULT = finding(
    "map_needs_a_default",
    "map[key] makes a value with no arguments when the key is absent, and this type has no such "
    "constructor. Use try_emplace(key, ...) to add an entry, and at(key) or find(key) to get one.",
)
_UNDEFINED = finding(
    "never_defined",
    "This function is declared and called, but no source file defines it. Check that its "
    "definition is inside `namespace course`, has the class's name before its own, and has "
    "exactly the parameters and the `const` of its declaration.",
)
_DEFINED_TWICE = finding(
    "defined_twice",
    "Two source files define this. If its definition is in a header, mark it `inline`. If one of "
    "the files is a spare copy, move that file out of the lab's folder.",
)
_HEADERS = {
    "cerrno": "errno EAGAIN EWOULDBLOCK EINTR ECONNRESET EPIPE EMFILE",
    "csignal": "signal sigaction sigprocmask sigemptyset sigaddset SIGPIPE",
    "fcntl.h": "fcntl open O_NONBLOCK F_GETFL F_SETFL",
    "poll.h": "poll pollfd POLLIN POLLOUT",
    "sys/epoll.h": "epoll_create1 epoll_ctl epoll_wait EPOLLIN EPOLLOUT",
    "sys/eventfd.h": "eventfd",
    "sys/select.h": "select FD_SET FD_ZERO FD_ISSET",
    "sys/socket.h": "socket accept accept4 connect send recv shutdown setsockopt getsockopt "
    "MSG_NOSIGNAL SHUT_WR",
    "sys/wait.h": "waitpid WNOHANG",
    "unistd.h": "read write close fork pipe getpid",
}
_UNDECLARED = re.compile(r"\W(?:::)?(\w+)\W (?:was not declared|has not been declared)")


def advice(error: CompilerError) -> Cause | None:
    text, context = error.text, error.context
    if undeclared := _UNDECLARED.match(text):
        return _missing_header(undeclared[1])
    copies = bool(re.search(_COPYING, text))
    in_lambda = error.is_in_a_lambda
    is_const = bool(re.search(r"read-only (?:variable|object)|discards qualifiers", text))
    moves = copies and any("std::move" in line for line in error.quoted)
    rules = (
        (text.startswith("undefined reference"), _UNDEFINED),
        (text.startswith("multiple definition"), _DEFINED_TWICE),
        ("std::function target must be copy-constructible" in text, _NOT_COPYABLE),
        (in_lambda and (is_const or moves), _NEEDS_MUTABLE),
        (in_lambda and bool(re.search(r"for call to .\(const ", text)), _NEEDS_MUTABLE),
        (bool(re.search(r"cannot convert .(?:const )?course::Fd. to .int", text)), _NOT_AN_INT),
        ("::operator[]" in context and bool(re.search(r"call to .[\w:]+\(\)", text)), _NO_DEFAULT),
        (copies and bool(re.search(_OWNER, context)), _COPIES_AN_OWNER),
        (copies and "move_only_function" in context, _COPIES_A_CALLBACK),
    )
    return next((cause for applies, cause in rules if applies), None)


def _missing_header(name: str) -> Cause | None:
    for header, names in _HEADERS.items():
        if name in names.split():
            return finding("missing_include", f"{name} needs #include <{header}>.")
    return None
