"""Kilo's database."""

from devs.core.agents.opencode.transcript import OpencodeReader


class KiloReader(OpencodeReader):
    agent = "kilo"
