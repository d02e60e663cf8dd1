"""Moves the program into a network and a tree of processes of its own.

Nothing in there can reach the machine's network or another lab. The program is the first process
of that tree, so however it ends, the kernel ends all that it started and removes the network.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Iterator

from .errors import LabError

CLONE_NEWNS = 0x00020000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000
PR_SET_PDEATHSIG = 1
ENDINGS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
KEPT_BY_SUDO = ("PYTHONPATH", "WAYBILL", "MINIO", "RABBITMQ_PREFIX", "XDG_CACHE_HOME", "HOME")
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def call_libc(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        cause = os.strerror(ctypes.get_errno())
        raise LabError(f"this machine must allow namespaces, but {function} says: {cause}")


def run(*command: str, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise LabError(f"{' '.join(command)} failed: {done.stderr.strip()}")
    return done.stdout


def become_root() -> None:
    """Starts the program again through sudo, if it must."""
    if os.geteuid() != 0:
        kept = [f"{name}={os.environ[name]}" for name in KEPT_BY_SUDO if name in os.environ]
        os.execvp("sudo", ["sudo", "env", *kept, sys.executable, "-B", *sys.orig_argv[1:]])


def enclose() -> int:
    """Returns, in a new process, that one's id outside. Call it before any thread is started."""
    become_root()
    sys.stdout.flush()
    call_libc("unshare", CLONE_NEWPID)
    if inner := os.fork():
        for ending in ENDINGS:
            signal.signal(ending, lambda *_: os.kill(inner, signal.SIGTERM))
        os._exit(abs(os.waitstatus_to_exitcode(os.waitpid(inner, 0)[1])))
    call_libc("prctl", PR_SET_PDEATHSIG, signal.SIGKILL)
    for ending in ENDINGS:
        signal.signal(ending, unwind)
    own_id = int(os.readlink("/proc/self"))
    call_libc("unshare", CLONE_NEWNET | CLONE_NEWNS)
    os.environ["PATH"] = PATH
    run("mount", "--make-rprivate", "/")
    run("mount", "-t", "proc", "proc", "/proc")
    run("ip", "link", "set", "lo", "up")
    return own_id


def unwind(number: int, _: object) -> None:
    # Ctrl-C comes twice, from the terminal and from outside, and must not cut the tidying short.
    for ending in ENDINGS:
        signal.signal(ending, signal.SIG_IGN)
    sys.exit(128 + number)


@contextlib.contextmanager
def children_among(process: int) -> Iterator[None]:
    """What this thread starts meanwhile is its own child, but lives and dies with that process."""

    def choose(pid: int) -> None:
        with open(f"/proc/{pid}/ns/pid") as namespace:
            call_libc("setns", namespace.fileno(), CLONE_NEWPID)

    choose(process)
    try:
        yield
    finally:
        choose(os.getpid())
