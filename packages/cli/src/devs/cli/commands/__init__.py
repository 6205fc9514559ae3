"""One module for each command: it reads arguments, makes one call, and renders the result."""

import click


def load(name: str) -> click.Command | None:
    """Import just this command, since importing them all would slow each one."""
    match name:
        case "allow":
            from devs.cli.commands.allow import allow

            return allow
        case "backup":
            from devs.cli.commands.backup import backup

            return backup
        case "bisect":
            from devs.cli.commands.bisect import bisect

            return bisect
        case "config":
            from devs.cli.commands.config import config

            return config
        case "connect":
            from devs.cli.commands.connect import connect

            return connect
        case "demo":
            from devs.cli.commands.demo import demo

            return demo
        case "diff":
            from devs.cli.commands.diff import diff

            return diff
        case "disconnect":
            from devs.cli.commands.disconnect import disconnect

            return disconnect
        case "drift":
            from devs.cli.commands.drift import drift

            return drift
        case "erase":
            from devs.cli.commands.erase import erase

            return erase
        case "export":
            from devs.cli.commands.export import export

            return export
        case "files":
            from devs.cli.commands.files import files

            return files
        case "find":
            from devs.cli.commands.find import find

            return find
        case "gc":
            from devs.cli.commands.gc import gc

            return gc
        case "git":
            from devs.cli.commands.git import git

            return git
        case "hook":
            from devs.cli.commands.hook import hook

            return hook
        case "import":
            from devs.cli.commands.import_ import import_

            return import_
        case "index":
            from devs.cli.commands.index import index

            return index
        case "init":
            from devs.cli.commands.init import init

            return init
        case "log":
            from devs.cli.commands.log import log

            return log
        case "mcp":
            from devs.cli.commands.mcp import mcp

            return mcp
        case "merge":
            from devs.cli.commands.merge import merge

            return merge
        case "note":
            from devs.cli.commands.note import note

            return note
        case "plan":
            from devs.cli.commands.plan import plan

            return plan
        case "projects":
            from devs.cli.commands.projects import projects

            return projects
        case "recover":
            from devs.cli.commands.recover import recover

            return recover
        case "redo":
            from devs.cli.commands.redo import redo

            return redo
        case "restore":
            from devs.cli.commands.restore import restore

            return restore
        case "resume":
            from devs.cli.commands.resume import resume

            return resume
        case "review":
            from devs.cli.commands.review import review

            return review
        case "run":
            from devs.cli.commands.run import run

            return run
        case "search":
            from devs.cli.commands.search import search

            return search
        case "session":
            from devs.cli.commands.session import session

            return session
        case "show":
            from devs.cli.commands.show import show

            return show
        case "snapshot":
            from devs.cli.commands.snapshot import snapshot

            return snapshot
        case "sql":
            from devs.cli.commands.sql import sql

            return sql
        case "state":
            from devs.cli.commands.state import state

            return state
        case "stats":
            from devs.cli.commands.stats import stats

            return stats
        case "status":
            from devs.cli.commands.status import status

            return status
        case "ui":
            from devs.cli.commands.ui import ui

            return ui
        case "undo":
            from devs.cli.commands.undo import undo

            return undo
        case "uninstall":
            from devs.cli.commands.uninstall import uninstall

            return uninstall
        case "verify":
            from devs.cli.commands.verify import verify

            return verify
        case "watch":
            from devs.cli.commands.watch import watch

            return watch
        case "why":
            from devs.cli.commands.why import why

            return why
        case "workspace":
            from devs.cli.commands.workspace import workspace

            return workspace
    return None
