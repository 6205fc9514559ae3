"""Run agents, restores and gc under faults, then a working day, and check the outcome against what was acknowledged.

Agents, readers, a user who makes files, restores and gc share one project, and one is killed at each interval. Half of
the agents go through a resident, which is killed too. Three in ten of the writers get a limit on file size, or errors
injected through a VFS. In a second project, another VFS cuts the power and drops some of the writes that were not
synced. Then every step must be stored once and, unless it is marked as a gap, have the bytes that were written; every
file of the user's must be whole, or recorded before a restore removed it; nothing spared may be pruned; and verify must
pass.

In the working day, an agent uses git, destroys files, ignored data, rows and branches, and undoes that, while a server
writes to logs and a database. Each undo must give back the exact files, the server must lose nothing that it
acknowledged, and git must never take the recorder.

The seed fixes every choice, but not how the system interleaves the processes.
"""

import argparse
import json
import os
import resource
import select
import shutil
import signal
import sys
import time
import traceback
from contextlib import suppress
from random import Random

import apsw

from benchmarks.harness import scratch
from devs.core import DamagedError, DevsError, Recorder, recover
from devs.core.base.locate import Location
from devs.core.client import control
from devs.core.maintenance import retention
from support import c_client
from torture import day
from torture.faults import POWER_CUT, FailingDisk, ForgetfulDisk
from torture.model import Model
from torture.roles import USER_FOLDER, Actor

PAUSES = {"writer": 0.08, "user": 0.2, "restorer": 0.2, "collector": 0.4, "reader": 0.4, "stock_reader": 0.4}
PAUSES["resident"] = 0.1


class Run:
    def __init__(self, folder, options, set_up=None):
        self.options, self.random = options, Random(options.seed)
        self.root = folder / "project"
        (self.root / USER_FOLDER).mkdir(parents=True)
        (self.root / USER_FOLDER / "keep.txt").write_text("so that the folder is always there\n")
        (self.root / ".gitignore").write_text("*.ignored\n")
        if set_up:
            set_up(self.root)
        Recorder.init(self.root)
        self.model = Model(self.root, options.grace)
        self._inbox, self._outbox = os.pipe()
        self._unread = b""

    def under_kills(self):
        options = self.options
        readers = ["stock_reader"][: bool(shutil.which("sqlite3"))] + ["reader"] * options.readers
        roles = (
            ["writer"] * options.writers + readers[: options.readers] + ["user", "restorer", "collector", "resident"]
        )
        pids = [self._fork(self._work, role, number) for number, role in enumerate(roles)]
        try:
            deadline = time.monotonic() + options.seconds
            while not (self._has_done_enough() or time.monotonic() > deadline or self.model.failures):
                self._listen(self.random.uniform(0, 2 * options.interval))
                number = self.random.randrange(len(roles))
                self._kill(pids[number])
                pids[number] = self._fork(self._work, roles[number], number)
                self.model.hear("kill")
        finally:
            for pid in pids:
                self._kill(pid)
        self._listen(0)
        self.model.check()

    def under_power_cuts(self):
        for _ in range(self.options.power_cuts):
            status = os.waitstatus_to_exitcode(os.waitpid(self._fork(self._work_until_the_power_fails), 0)[1])
            self._listen(0)
            self.model.hear(*(("power cut",) if status == POWER_CUT else ("failure", f"exit status {status}")))
            self.model.check(after_power_cut=True)

    def working_day(self):
        """The residents that the hooks start are killed at random."""
        location, model = Location(str(self.root)), self.model
        server, agent = self._fork(day.serve, self.root, self._report), self._fork(self._work_the_day)
        try:
            while not (model.counts["end of day"] or model.failures):
                self._listen(0.2)
                if self.random.random() < 0.03 and control.running(location):
                    control.kill(location)
                    model.hear("kill")
        finally:
            self._kill(agent)
            self._kill(server)
            control.stop(location)
        self._listen(0)
        model.failures += day.faults(self.root, model.heard)

    def _work_the_day(self, random):
        agent = day.Agent(random, self.root, self._report, with_vault=not self.options.no_vault)
        parent, until = os.getppid(), time.monotonic() + self.options.day
        while time.monotonic() < until and os.getppid() == parent:
            agent.round()
            if random.random() < 0.1:
                Actor(self.root, 0, random, self._report).collector()
        self._report("end of day")

    def _has_done_enough(self):
        """On a busy machine the kills could all be over before anything else has happened."""
        counts = self.model.counts
        return counts["kill"] >= self.options.kills and all(counts[kind] for kind in ("step", "restore", "gc"))

    def _work(self, random, role, number):
        actor, parent, faults = Actor(self.root, number, random, self._report), os.getppid(), random.random()
        may_fail = role in ("writer", "restorer", "collector", "resident") and faults < 0.3
        if may_fail and faults < 0.2:
            _disk = FailingDisk(random, self._report)
        elif may_fail:
            self._report("file size limit")
            resource.setrlimit(resource.RLIMIT_FSIZE, (random.randrange(50_000, 3_000_000), resource.RLIM_INFINITY))
        while os.getppid() == parent:
            try:
                getattr(actor, role)()
            except (DamagedError, apsw.CorruptError):
                raise
            except (apsw.Error, OSError):
                if not may_fail:
                    raise
            except DevsError as error:
                self._report("refusal", error.message)
            time.sleep(random.uniform(0, 2 * PAUSES[role] * self.options.writers / 4))

    def _work_until_the_power_fails(self, random):
        """Ordinary steps may be lost here, but never a file that a restore has removed."""

        def report(kind, *details):
            if kind != "snapshot":
                self._report(kind, *details)

        _disk = ForgetfulDisk(random, str(self.root / ".devs" / "state.sqlite"), random.randrange(20, 1200))
        actor = Actor(self.root, 0, random, report)
        with Recorder.open(self.root) as recorder:
            while True:
                actor.user()
                with suppress(DevsError):
                    actor.restorer(recorder)
                if random.random() < 0.2:
                    retention.give_space_back(recorder._store)  # a checkpoint

    def _fork(self, work, *arguments):
        seed = self.random.getrandbits(64)
        if pid := os.fork():
            with suppress(OSError):
                os.setpgid(pid, pid)
            return pid
        try:
            os.setpgid(0, 0)
            sys.unraisablehook = lambda _: None  # apsw reports there each injected error that SQLite swallows
            work(Random(seed), *arguments)
        except BaseException:
            self._report("failure", traceback.format_exc()[-1500:])
        finally:
            os._exit(1)

    def _kill(self, pid):
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)

    def _report(self, *message):
        os.write(self._outbox, json.dumps(message).encode() + b"\n")  # short enough for a pipe to keep whole

    def _listen(self, seconds):
        until = time.monotonic() + seconds
        while select.select([self._inbox], [], [], max(0, until - time.monotonic()))[0]:
            *lines, self._unread = (self._unread + os.read(self._inbox, 1 << 16)).split(b"\n")
            for line in lines:
                self.model.hear(*json.loads(line))


def main():
    parser = argparse.ArgumentParser("scripts/torture", description=__doc__)
    for name, default, meaning in (
        ("seed", Random().randrange(10**6), "by default, a new one"),
        ("kills", 1000, "processes to kill"),
        ("writers", 16, "agents"),
        ("readers", 4, "of which one is the stock sqlite3"),
        ("power-cuts", 20, "made in a project of their own"),
        ("day", 600.0, "seconds of the working day"),
        ("interval", 0.25, "mean seconds between kills"),
        ("grace", 10.0, "seconds that stand for retention's 24 hours"),
        ("seconds", 1800.0, "after which the killing stops anyway"),
    ):
        parser.add_argument(f"--{name}", type=type(default), default=default, help=meaning)
    phases = {phase.__name__: phase for phase in (Run.under_kills, Run.under_power_cuts, Run.working_day)}
    parser.add_argument("--only", choices=phases, help="run this part alone")
    parser.add_argument("--no-vault", action="store_true", help="turn `protect` off, and destroy no ignored data")
    parser.add_argument("--keep", metavar="FOLDER", help="copy the projects there if a check fails")
    options = parser.parse_args()
    print(f"seed {options.seed}", flush=True)
    retention.GRACE_SECONDS, failures = options.grace, []
    c_client.built()  # once, ahead of the forks
    with scratch() as folder:
        os.environ.update(DEVS_RETENTION_DAYS="0", DEVS_PROTECT=str(int(not options.no_vault)))
        for phase in [phases[options.only]] if options.only else phases.values():
            run = Run(folder / phase.__name__, options, day.set_up if phase is Run.working_day else None)
            recover(run.root)  # loads the modules once, ahead of the forks
            phase(run)
            print(phase.__name__, json.dumps(dict(sorted(run.model.counts.items()))), flush=True)
            failures += run.model.failures
        if failures and options.keep:
            shutil.copytree(folder, options.keep, symlinks=True)
    print("\n".join(f"FAILED: {failure}" for failure in failures[:20]) or "Nothing was lost.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
