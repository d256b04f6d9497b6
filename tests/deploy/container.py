"""Runs the image's files as an engine would, taking the user, variables and commands from the
Dockerfile. The root is read-only, and holds nothing else: not even /proc or /dev."""

import json
import os
import re
import shlex
import shutil
import signal
import tempfile
from pathlib import Path

from programs import DOCKER, Service, attempt


def read_last_stage():
    text = (DOCKER / "Dockerfile").read_text().replace("\\\n", " ").rpartition("\nFROM ")[2]
    return dict(re.findall(r"^([A-Z]+) +(.*)", text, re.MULTILINE))


STAGE = read_last_stage()
ENV = dict(pair.split("=", 1) for pair in shlex.split(STAGE["ENV"]))
ENTRYPOINT = json.loads(STAGE["ENTRYPOINT"])
HEALTHCHECK = json.loads(STAGE["HEALTHCHECK"].partition(" CMD ")[2])
UID, GID = map(int, STAGE["USER"].split(":"))
# Only root can become the image's user. Anyone else is just mapped to it.
AS_USER = {"user": UID, "group": GID, "extra_groups": []} if os.geteuid() == 0 else {}


class Container(Service):
    def __init__(self, sandbox, arguments, token):
        self.sandbox = sandbox
        super().__init__(*sandbox, *ENTRYPOINT, *arguments, token=token, cwd="/", **AS_USER)
        outer = self.process.pid
        self.pid = int(Path(f"/proc/{outer}/task/{outer}/children").read_text())
        # As an engine does, signal the container's first process, and not what launched it.
        self.process.terminate = lambda: os.kill(self.pid, signal.SIGTERM)

    def check_health(self):
        return attempt(*self.sandbox, *HEALTHCHECK, cwd="/", **AS_USER).returncode


class Image:
    def __init__(self, tree, cleanup):
        self.tree, self.cleanup = tree, cleanup

    def volume(self, **files):
        """A new volume, which takes the mode of the image's folder."""
        path = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        shutil.copymode(self.tree / STAGE["VOLUME"].lstrip("/"), path)
        for name, content in files.items():
            (path / name).write_bytes(content)
            (path / name).chmod(0o644)
        return path

    def sandbox(self, env=None, writable=None, read_only=None):
        """`writable` and `read_only` map paths in the container to volumes."""
        words = ["bwrap", "--unshare-user", "--uid", UID, "--gid", GID, "--unshare-pid",
                 "--as-pid-1", "--die-with-parent", "--clearenv"]
        shipped = {f"/{entry.name}": entry for entry in self.tree.iterdir() if entry.name != "etc"}
        # File by file, so that a volume can be mounted beside them.
        shipped.update({f"/etc/{entry.name}": entry for entry in (self.tree / "etc").iterdir()})
        if writable is None:
            writable = {STAGE["VOLUME"]: self.volume()}
        for flag, mounts in ("--ro-bind", {**shipped, **(read_only or {})}), ("--bind", writable):
            for inside, outside in mounts.items():
                words += [flag, outside, inside]
        for name, value in {**ENV, **(env or {})}.items():
            words += ["--setenv", name, value]
        return words + ["--remount-ro", "/"]

    def start(self, *arguments, token=None, **options):
        return self.cleanup.enter_context(Container(self.sandbox(**options), arguments, token))
