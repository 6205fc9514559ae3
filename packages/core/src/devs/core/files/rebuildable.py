"""Which ignored paths a tool can make again, or nobody misses. Any other ignored path is data."""

import os

from devs.core.base import paths


def _names(listed: str) -> frozenset[bytes]:
    return frozenset(listed.encode().split())


LOG_FOLDERS = _names("log logs")
_FOLDERS = LOG_FOLDERS | _names(
    # Dependencies
    "node_modules bower_components jspm_packages .pnpm-store .yarn .venv .eggs __pypackages__ .pixi .bundle"
    " elm-stuff .dart_tool .stack-work .cpcache"
    # Caches
    " __pycache__ .cache .ccache .gradle .hypothesis .import_linter_cache .ipynb_checkpoints .mypy_cache .nox"
    " .npm .parcel-cache .pytest_cache .pytype .ruff_cache .sass-cache .tox .turbo .zig-cache .jekyll-cache"
    # The output of one framework
    " .angular .astro .docusaurus .expo .next .nuxt .output .svelte-kit .vite .nx DerivedData CMakeFiles"
    " dist-newstyle storybook-static zig-out"
    # Coverage and test reports
    " .nyc_output htmlcov playwright-report"
)
_FOLDER_ENDINGS = (b".egg-info", b".dSYM")
# What a tool leaves in a folder that it made.
_MARKERS = _names("CACHEDIR.TAG pyvenv.cfg CMakeCache.txt conda-meta")

_NODE, _PYTHON = _names("package.json deno.json"), _names("pyproject.toml setup.py setup.cfg")
_JVM = _names("pom.xml build.gradle build.gradle.kts build.sbt project.clj")
_NATIVE, _DOTNET = _names("Makefile CMakeLists.txt meson.build configure"), _names("*.csproj *.fsproj *.vbproj")
# Names that are common enough to count only beside one of these manifests.
_BESIDE = {
    b"build": _NODE | _PYTHON | _JVM | _NATIVE | _names("pubspec.yaml"),
    b"dist": _NODE | _PYTHON | _NATIVE | _names("go.mod"),
    b"out": _NODE | _JVM | _names("foundry.toml"),
    b"target": _JVM | _names("Cargo.toml dbt_project.yml"),
    b"coverage": _NODE | _PYTHON | _names("Gemfile pubspec.yaml"),
    b"test-results": _NODE,
    b"vendor": _names("composer.json go.mod Gemfile"),
    b"deps": _names("mix.exs"),
    b"_build": _names("mix.exs dune-project rebar.config conf.py"),
    b".build": _names("Package.swift"),
    b"Pods": _names("Podfile"),
    b"site": _names("mkdocs.yml"),
    b"_site": _names("_config.yml"),
    b"bin": _DOTNET | _names("go.mod"),
    b"obj": _DOTNET | _NATIVE,
}
# By the folder above. Terraform's state lies beside its downloads.
_INSIDE = {b"cache": _names("tmp var bootstrap framework"), b"providers": _names(".terraform"), b"pids": _names("tmp")}

_FILES = _names(
    ".DS_Store Thumbs.db desktop.ini .coverage coverage.xml lcov.info .eslintcache .stylelintcache nohup.out"
    " .phpunit.result.cache .dmypy.json next-env.d.ts"
)
_FILE_STARTS = (b".coverage.", b".#", b"npm-debug.log")
_FILE_ENDINGS = tuple(_names(".pyc .pyo .o .a .so .dylib .class .gcda .gcno .tsbuildinfo .pid .swp .swo .tmp ~"))


def is_rebuildable(root: bytes, path: bytes, is_dir: bool) -> bool:
    """Judge an ignored path by its own name and surroundings, and not by the folders above it."""
    folder, _, name = path.rpartition(b"/")
    if not is_dir:
        return name in _FILES or name.endswith(_FILE_ENDINGS) or name.startswith(_FILE_STARTS) or is_log(name)
    if name in _FOLDERS or name.endswith(_FOLDER_ENDINGS) or os.path.basename(folder) in _INSIDE.get(name, ()):
        return True
    if name in _BESIDE and _holds_any(root + b"/" + folder, _BESIDE[name]):
        return True
    return any(os.access(b"/".join((root, path, marker)), os.F_OK) for marker in _MARKERS)


def lies_in_rebuildable(root: bytes, path: bytes, is_dir: bool) -> bool:
    """Whether a path, or a folder above it, is rebuildable."""
    return is_rebuildable(root, path, is_dir) or any(is_rebuildable(root, one, True) for one in paths.ancestors(path))


def is_log(name: bytes) -> bool:
    stem, found, rest = name.rpartition(b".log")
    rotation = rest.removesuffix(b".gz")
    # LevelDB and Kafka keep their data in files such as 000003.log.
    return bool(found) and not stem.isdigit() and (not rotation or rotation[1:].replace(b"-", b"").isdigit())


def _holds_any(folder: bytes, manifests: frozenset[bytes]) -> bool:
    try:
        names = os.listdir(folder)
    except OSError:
        return False
    return any(name in manifests or b"*" + os.path.splitext(name)[1] in manifests for name in names)
