"""Reading a file through `copse points`."""

import resource

from tests.support.command import refusal, results


def read(scratch, name, *options):
    """The arrays, which must be the same on one rank and on three."""
    one, three = (
        results(scratch, "points", "--input", name, *options, "--ranks", n) for n in [1, 3]
    )
    assert one["points"].tobytes() == three["points"].tobytes()
    return three


def refusal_under_a_memory_cap(name, *options):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    return refusal("points", "--input", name, *options, preexec_fn=None if _sanitized() else cap)


def _sanitized():
    """The address sanitizer reserves terabytes."""
    with open("copse", "rb") as program:
        return b"__asan_init" in program.read()
