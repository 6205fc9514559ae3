"""The files of a workspace: ignore rules, scanning and writing back."""
