"""The files of a workspace: ignore rules, scanning, comparing, merging and writing back."""
