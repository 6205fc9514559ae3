"""The data and the training behind the default model's tuning. Run it with scripts/tune.

General embedding models do not know that `rm` is "deleted it" or that `EADDRINUSE` is "the port was taken". The tuning
is a low-rank change (LoRA, 1.5 MB) in devs/memory/vectors/tunings/. It is named after the hash of the weights that it
fits, and other weights are used as they are. Training takes about half an hour on two cores, with PyTorch in an
environment of its own.
"""
