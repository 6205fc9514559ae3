"""Warning that a cloud service copies the recorder."""

from devs.core.platform.mounts import syncing_service


def sync_warnings(project: str) -> list[str]:
    service = syncing_service(project)
    if service is None:
        return []
    return [
        f"The project is in a folder that {service} syncs. That uploads the recorder, private files included, and can"
        " damage it. Move the project, or exclude .devs from syncing."
    ]
