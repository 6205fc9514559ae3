"""What people do with plans: the API, checkpoints and the to-do file."""

from devs.core.plans import plan_log as plan_log
