"""Kilo's CLI, a fork of opencode with the same plugins and database."""

from devs.core.agents.opencode import Opencode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from devs.core.agents.transcripts.reader import Reader


class Kilo(Opencode):
    name = "kilo"
    title = "Kilo"
    programs = ("kilo",)
    settings_files = (".kilo/plugins/devs.js", "kilo.json", ".kilo/kilo.json")
    other_state = ("~/.local/share/kilo", "~/.local/state/kilo")
    launch = ("kilo", "--prompt")
    client_names = ("kilo",)

    def reader(self) -> "type[Reader]":
        from devs.core.agents.kilo.transcript import KiloReader

        return KiloReader
