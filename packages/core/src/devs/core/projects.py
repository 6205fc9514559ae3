"""Every project on this machine, and taking devs out of one."""

import os
import shlex
import shutil
from contextlib import closing, suppress

import apsw

from devs.core.base import clock, locate, paths, survivors
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.base.locate import Location
from devs.core.capture.links import drop_spare_link
from devs.core.client import control
from devs.core.connect import Connections
from devs.core.git.exclusion import remove_exclude_rule
from devs.core.maintenance import registry, workspaces
from devs.core.maintenance.health import file_sizes
from devs.core.maintenance.models import KnownProject, Removal
from devs.core.store.rows import Json
from devs.core.store.store import Store
from devs.core.store.survivor import is_same_file


def list_projects() -> list[KnownProject]:
    """The last seen first. One whose recorder is gone stays for as long as it has a survivor."""
    with registry.editing() as entries:
        for project_id in survivors.listed(survivors.survivors_dir()):
            for folder in _survivors(project_id):
                root = os.fsdecode(survivors.read_note(folder, survivors.ROOT))
                entry = registry.bare_entry(root, clock.stamp(survivors.last_written(folder))) | {"id": project_id}
                entry["last_seen"] = max(entry["last_seen"], entries.get(project_id, entry)["last_seen"])
                entries[project_id] = entry | entries.get(project_id, {}) | {"last_seen": entry["last_seen"]}
        for project_id, entry in list(entries.items()):
            if os.path.exists(_location(entry).state_path):
                with suppress(DevsError, OSError, apsw.Error), closing(Store(_location(entry), origin="api")) as store:
                    entry |= registry.describe(store)
            elif not (_survivors(project_id) or _vaults(project_id)):
                del entries[project_id]
        listed = list(entries.values())
    return sorted(map(_known, listed), key=lambda project: project.last_seen, reverse=True)


def forget_project(ref: str) -> KnownProject:
    """Take a project, named by its id or a unique start of it, off the list, and delete its survivors and vault."""
    known = list_projects()
    found = [one for one in known if one.id == ref] or [one for one in known if ref and one.id.startswith(ref)]
    if not found:
        raise NotFoundError(f"there is no project {ref!r}", "devs projects")
    if len(found) > 1:
        raise DevsError(f"{ref!r} fits several projects: {', '.join(one.id for one in found)}", "devs projects")
    with registry.editing() as entries:
        for folder in found[0].survivors:
            _delete_survivor(folder)
        _delete_vault(found[0].id)
        entries.pop(found[0].id, None)
    return found[0]


def uninstall(start: str | os.PathLike[str] | None = None, *, purge: bool = False, dry_run: bool = False) -> Removal:
    """Disconnect the agents and stop the resident, in every workspace. `purge` also deletes the whole history."""
    start = os.fspath(start or os.getcwd())
    emptied = None if locate.find_recorder(start) else survivors.nearest_without_recorder(start)
    here = Location(emptied) if emptied else locate.find_project(start) or locate.require_recorder(start)
    if purge and here.root != here.project:
        raise DevsError(
            f"this is one workspace of the recorder in {here.project}",
            f"devs -C {shlex.quote(here.project)} uninstall --purge",
        )
    folders = survivors.folders_of(here.project)
    own = [one for one in folders if is_same_file(os.path.join(one, survivors.DATABASE), here.state_path)]
    locations, own = [here], own or folders[:1]
    if here.root == here.project:
        with suppress(DevsError, OSError, apsw.Error), closing(Store(here, origin="api")) as store:
            locations, own = [location for _, location in workspaces.reachable(store)], [store.survivor_folder]
    kin = [one for folder in own for one in survivors.related_folders(folder)]
    own = [one for one in folders if one in kin]

    for location in locations:
        Connections(location.root).disconnect(dry_run=True)  # an invalid settings file is refused before any change
    connections = [one for location in locations for one in Connections(location.root).disconnect(dry_run=dry_run)]
    stopped = [control.running(one) is not None if dry_run else control.stop(one) for one in locations]
    vault = survivors.vault_of(here.project)
    doomed = [path for path in (*(one.devs_dir for one in locations), *own, vault) if purge and os.path.lexists(path)]
    if purge and not dry_run:
        _purge(locations, own, folders)
    staying = [one for one in dict.fromkeys(folders + kin) if purge and one not in own]
    notes = [f"The survivor of an earlier recorder, or of a copy, stays: {one}" for one in staying]
    for one in Connections(here.root).list():
        if one.scope == "user":
            notes.append(f"{one.agent} is still connected for every project: devs disconnect {one.agent} --scope user")
    root = paths.escape_absolute(here.root)
    return Removal(
        root=root, dry_run=dry_run, connections=connections, stopped_resident=any(stopped), deleted=doomed, notes=notes
    )


def _purge(locations: list[Location], own: list[str], folders: list[str]) -> None:
    for folder in folders:
        survivors.leave_to_recover(folder)
    for location in reversed(locations):
        drop_spare_link(location.root)
        if os.path.islink(location.devs_dir):
            os.unlink(location.devs_dir)
        elif os.path.isdir(location.devs_dir):
            shutil.rmtree(location.devs_dir)
    remove_exclude_rule(locations[0].project)
    for folder in own:
        _delete_survivor(folder)
    _delete_vault(locate.project_id(locations[0].project))
    with suppress(OSError, DevsError), registry.editing() as entries:
        entries.pop(locate.project_id(locations[0].project), None)


def _delete_survivor(folder: str) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
    with suppress(OSError):
        os.rmdir(os.path.dirname(folder))


def _vaults(project_id: str) -> list[str]:
    is_known = project_id in survivors.listed(survivors.vaults_dir())
    return [os.path.join(survivors.vaults_dir(), project_id)] if is_known else []


def _delete_vault(project_id: str) -> None:
    for folder in _vaults(project_id):
        # Renamed first, so that a copy being made in the background cannot land in it.
        doomed = f"{folder}.{os.urandom(4).hex()}"
        os.rename(folder, doomed)
        shutil.rmtree(doomed)


def _survivors(project_id: str) -> list[str]:
    if project_id not in survivors.listed(survivors.survivors_dir()):  # an id from an edited list may be any path
        return []
    parent = os.path.join(survivors.survivors_dir(), project_id)
    return sorted(filter(os.path.isdir, (os.path.join(parent, name) for name in survivors.listed(parent))))


def _location(entry: Json) -> Location:
    return Location(paths.unescape_absolute(entry["path"]) or os.devnull)


def _known(entry: Json) -> KnownProject:
    location, folders = _location(entry), _survivors(entry["id"])
    inside, outside = file_sizes([location.recorder_dir]), file_sizes(folders)
    vault = file_sizes(_vaults(entry["id"]))
    outside |= vault
    return KnownProject.model_validate(
        entry
        | {
            "host": entry["machine"],
            "created_at": entry["created"],
            "present": os.path.exists(location.state_path),
            "disk_bytes": sum((inside | outside).values()),
            "survivor_bytes": sum(size for inode, size in outside.items() if inode not in inside),
            "survivors": folders,
            "vault_bytes": sum(vault.values()),
        }
    )
