"""Where devs keeps what belongs to the user rather than to a project. Nothing here creates a folder."""

import os
import sys


def config_dir() -> str:
    return _user_dir("XDG_CONFIG_HOME", ".config", "user_config_dir")


def state_dir() -> str:
    return _user_dir("XDG_STATE_HOME", ".local/state", "user_state_dir")


def cache_dir() -> str:
    return _user_dir("XDG_CACHE_HOME", ".cache", "user_cache_dir")


def _user_dir(variable: str, linux_default: str, platformdirs_name: str) -> str:
    # The XDG specification ignores a relative path; it would land in whichever project a hook runs in.
    if (base := os.environ.get(variable, "")).startswith("/"):
        return os.path.join(base, "devs")
    if sys.platform == "linux":
        return f"{(os.environ.get('HOME') or os.path.expanduser('~')).rstrip('/')}/{linux_default}/devs"
    import platformdirs

    return os.path.join(getattr(platformdirs, platformdirs_name)(), "devs")
