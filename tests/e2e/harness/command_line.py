"""Runs the executable as a client of a broker."""

import json
import os
import pty
import select
import subprocess

from harness.broker import HOST, SANITIZER_REPORT, executable
from harness.waiting import PATIENCE_S


def read_until(descriptor, text):
    """Returns all that came, up to and with that text."""
    seen = b""
    while text.encode() not in seen:
        assert select.select([descriptor], [], [], PATIENCE_S)[0], f"no {text!r} in {seen}"
        assert (piece := os.read(descriptor, 1)), f"no {text!r} in {seen}"
        seen += piece
    return seen.decode()


class Session:
    """A command that is still running. Its errors and questions come from `screen`."""

    def __init__(self, process, screen):
        self.process = process
        self._screen = screen

    def expect(self, text):
        return read_until(self._screen, text)

    def type(self, text):
        os.write(self._screen, text.encode())

    def finish(self, code=0):
        """Returns standard output."""
        assert self.process.wait(PATIENCE_S) == code
        return self.process.stdout.read().decode()


class CommandLine:
    """Calling it runs a command, and fails unless that exits with `code`."""

    def __init__(self, port, folder, cleanup, options=()):
        self.address = f"{HOST}:{port}"
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("WAYBILL_")}
        self.environment["WAYBILL_URL"] = f"http://guest:guest@{self.address}"
        self._folder = folder
        self._cleanup = cleanup
        self._options = options

    def start(self, *arguments, env=None, **streams):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            [executable(), *map(str, arguments), *self._options],
            env=self.environment | (env or {}),
            cwd=self._folder,
            **pipes | streams,
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def in_background(self, *arguments):
        process = self.start(*arguments)
        return Session(process, process.stderr.fileno())

    def at_terminal(self, *arguments, **options):
        keyboard, terminal = pty.openpty()
        self._cleanup.callback(os.close, keyboard)
        self._cleanup.callback(os.close, terminal)
        streams = {"stdin": terminal, "stderr": terminal, "start_new_session": True}
        return Session(self.start(*arguments, **streams, **options), keyboard)

    def run(self, *arguments, code=0, input=b"", **options):
        """Returns standard output as bytes, and standard error as text."""
        process = self.start(*arguments, **options)
        output, errors = process.communicate(input, timeout=PATIENCE_S)
        errors = errors.decode()
        assert not SANITIZER_REPORT.search(errors), errors
        assert process.returncode == code, errors
        return output, errors

    def __call__(self, *arguments, **options):
        return self.run(*arguments, **options)[0].decode()

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def lines(self, *arguments, **options):
        """For the commands that print a line of JSON an item."""
        return [json.loads(line) for line in self(*arguments, **options).splitlines()]

    def error(self, code, *arguments, **options):
        output, errors = self.run(*arguments, code=code, **options)
        assert not output
        return errors
