"""Trace mode: saving every file that a command is about to destroy, as the kernel reports its system calls.

runner        in `devs run`: starts the supervisor, and stands in for it if it dies
supervisor    the command's parent: hears of each call (`syscalls`), and saves first (`saving`, `scope`)
journal       what was saved, as files in the vault, which outlast the supervisor
collecting    at a scan: turns the journal into side effects, and says who touched what
holder        lets every call through, for processes that outlive the supervisor
"""
