"""Which of a student's statements the oral check may ask about, and how it shows them."""

import random

import pytest

from autograder.classroom.exam.oral import order, wording
from autograder.classroom.exam.oral.candidates import MAX_FILE_BYTES, candidates, normalised
from autograder.classroom.marking.removals import switched
from autograder.classroom.marking.snapshot import of_lab
from autograder.course.labs import all_labs
from autograder.errors import Cause, finding
from autograder.model.results import CheckResult, Diagnosis, Status
from autograder.tests.classroom.making import SERVER, snapshot


def found_in(text, starter=b""):
    return candidates({"a.cc": text}, {"a.cc": starter})


def asked(text, starter=""):
    text = text.encode()
    return [text[e.start : e.end].decode() for e in found_in(text, starter.encode())]


@pytest.mark.parametrize(
    "statement",
    [
        "a(); ",
        "::close(fd);",
        "std::ranges::sort(v, {}, &T::at);",
        "m[fd].owed += n;",
        "it->second->flush();",
        "(*it).reset();",
        "*out = std::make_unique<T>(1);",
        "emit<int>(1);",
        "++n;",
        "n--;",
        "delete p;",
        'say("; } // \\" {", \';\', R"x(")x", 1\'000);',
        "if (errno == EINTR) return;",
        "if (::epoll_ctl(e, op, fd, &ev) < 0)\n{\n\tthrow_errno(name);\n}",
        "FD_CLR(fd,\n  &set_);",
        "größe = 1;",
    ],
)
def test_an_action_is_asked(statement):
    assert asked(f"void f() {{ {statement} }}") == [statement.strip()]


@pytest.mark.parametrize(
    "statement",
    [
        "Fd client(fd);",
        "std::lock_guard<std::mutex> lock(m);",
        "T* p = q;",
        "T& r = m[fd];",
        "std::map<int, std::vector<int>> m = f();",
        "std::function<void()> g;",
        "auto [a, b] = f();",
        "unsigned long n = f();",
        "struct P { int a; } p = {1};",
        "(void)unused;",
        "// a();\n",
        "/* a();\n b(); */",
        "// goes on \\\n a();\n",
        "\n#if 0\n a();\n#ifdef X\n#endif\n b();\n#endif\n",
        "\n#define TWO a(); b()\n TWO();",
        "assert(n > 0);",
        "std::cerr << f(n);",
        'if (n < 0) { perror("read"); }',
        'std::println(stderr, "{}", n);',
        "LOG_DEBUG(n);",
        "todo(3);",
        "int n; n = f();",
        "epoll_event e; e.events = EPOLLIN;",
        "struct sigaction s; s.sa_flags = 0;",
        "fd_set a, b; FD_ZERO(&a);",
        "char buffer[64]; ::read(0, buffer, 64);",
        "std::array<char, 8> b; b.fill(0);",
    ],
)
def test_declarations_comments_logging_and_first_values_are_not(statement):
    assert asked(f"void f() {{ {statement} last(); }}") == ["last();"]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("int f() { if (a) return 1; return 2; }", ["if (a) return 1;"]),
        ("int f() { if (a) { b(); return 1; } else return 2; }", ["b();"]),
        ("int f() { if (a) return 1; throw_errno(s); }", ["if (a) return 1;"]),
        ("int f() { if (a) return 1; my_own_exit(); }", []),
        ("int f() { for (;;) { if (a) return 1; } }", ["if (a) return 1;"]),
        ("int f() { while (true) { if (a) return 1; if (b) break; } }", []),
        ("int f() { switch (a) { case 1: return 1; default: return 2; } }", ["return 1;"]),
        ("int f() { try { return g(); } catch (...) { return 2; } }", []),
        ("void f() { auto g = [&](int n) -> int { a(); return n; }; }", ["a();"]),
        ("[[noreturn]] void f() { a(); throw E(); }", ["a();"]),
        ("constexpr int f(int n) { n += 1; return n; }", []),
    ],
)
def test_no_removal_falls_off_the_end(function, expected):
    assert asked(function) == expected


def test_functions_are_found_wherever_they_are():
    text = """namespace a::b { extern "C" { int x[] = {1, 2}; }
    template <class T> class C : public B<T> { public:
      C(int n) : m_{n}, k_(n) { one(); unset_ = n; }
      ~C() noexcept { two(); }
      auto f() const -> std::vector<int> { three(); return {}; }
      C& operator=(C&& o) { four(); return *this; }
      void g() { unset_ = 5; do six(); while (n); }
     private: int unset_; int m_{0}; enum class E { a, b }; }; }"""
    assert asked(text) == ["one();", "two();", "three();", "four();", "unset_ = 5;", "six();"]


def test_the_starters_lines_are_not_theirs_in_any_layout():
    starter = "void f() {\n  given(1, 2);\n  todo(1);\n}\n"
    assert asked("void f()\n{\n\tgiven( 1,\n2 ) ; mine(); }", starter) == ["mine();"]
    for lab in all_labs():
        starter = of_lab(snapshot(lab.number).starter, lab)
        assert candidates(starter, starter) == []
        assert len(candidates(of_lab(snapshot(lab.number).reference, lab), starter)) >= 9


def test_a_file_that_cannot_be_read_spoils_no_other():
    files = {
        "a.cc": b"#define END }\nvoid f() { a(); END",
        "b.cc": b"void f() " + b"{" * 5000 + b"}" * 5000,
        "c.cc": b"void f() { c(); }" + b" " * MAX_FILE_BYTES,
        "added.h": b"inline void f() { d(); }",
    }
    assert [each.path for each in candidates(files, {})] == ["added.h"]


def test_damaged_text_never_raises():
    rng, text = random.Random(1), snapshot().reference[SERVER]
    for _ in range(200):
        at = rng.randrange(len(text))
        damaged = text[:at] + rng.choice([b"", b";", b'"', b"\xff", b"#"]) + text[at + 3 :]
        for each in found_in(damaged):
            assert any(line.removed for line in wording.excerpt(damaged, each))


def shown(text, index=0):
    lines = wording.excerpt(normalised(text), found_in(text)[index])
    return [(e.number, e.before + f"<{e.removed}>" * bool(e.removed) + e.after) for e in lines]


def test_an_excerpt_has_the_compilers_line_numbers_and_no_comment():
    text = (
        b"\xef\xbb\xbf// caf\xe9\r\nint other;\r\tvoid f()\r\n\t{\r\n\t\t// or it spins\r\n"
        b'\t\ta(); b("\xe9\x1b//", /* why */\r\n\t\t\t2); c(); // why\r\n\t} void g() {}\r\n'
    )
    assert shown(text, 1) == [
        (3, "void f()"),
        (4, "{"),
        (6, '    a(); <b("\\xe9\\x1b//",>'),
        (7, "        <2);> c();"),
        (8, "}"),
    ]


def test_a_body_with_no_braces_is_shown_and_switched_with_its_own():
    text = b"void f() { if (x) a(); else b(); }"
    assert shown(text) == [(1, "void f() { if (x) { <a();> } else b(); }")]
    starts = {n: each.start for n, each in enumerate(found_in(text), 1)}
    assert switched(text, starts).endswith(
        b"#line 1\nvoid f() { if (x) if (::course_removed == 1) {} else a(); "
        b"else if (::course_removed == 2) {} else b(); }"
    )


def test_a_long_function_keeps_its_heading_and_the_nearest_lines():
    text = b"void f() {\n" + b"".join(b"  a(%d);\n" % n for n in range(2, 100)) + b"}"
    assert [number for number, _ in shown(text, 48)] == [1, 0, *range(43, 58), 0]
    [(_, line)] = shown(text.replace(b"\n", b""), 48)
    assert "<a(50);>" in line and len(line) < 3 * wording.MAX_COLUMNS


def test_an_answer_has_no_place_in_the_reference_and_no_guess():
    text = b"void f() { a(); }"
    places = "labs/02_nonblocking/buffer.cc:10, from labs/03_select/acceptor.cc:3, from " + SERVER
    causes = (finding("x", "It is not watched. Is it added?"), Cause("y", "Perhaps a typo."))
    diagnosis = Diagnosis("sent 1 byte.", ["recv(6) → 1", f"It is asleep, at {places}:9."], causes)
    [check] = [each for each in snapshot().lab.checks if each.id == "binary_data"]
    failure = CheckResult(check, Status.FAILED, diagnosis)
    item = wording.item(text, found_in(text)[0], failure, {"02_nonblocking", "03_select"})
    assert item.seen == (
        "The client sent 1 byte.",
        "The server's last system calls: recv(6) → 1",
        "The server is asleep, at the course's code, from server.cc:9.",
    )
    assert item.cause == "It is not watched."


def test_the_seed_alone_decides_the_order():
    lab = snapshot().lab
    found = candidates(of_lab(snapshot().reference, lab), snapshot().starter)
    first, again, other = (order.drawn(found, lab.checks, seed) for seed in "112")
    assert first == again != other


def test_every_check_that_is_named_exists():
    named = {order.PLAINEST, *order.LEFT_OUT, *order.QUICK_SCALING}
    assert named <= {check.id for lab in all_labs() for check in lab.checks}
