"""What people do with plans: the API, checkpoints and the to-do file."""
