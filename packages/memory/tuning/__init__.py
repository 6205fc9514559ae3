"""The data and the training behind the default model's tuning. Run it with scripts/tune."""
