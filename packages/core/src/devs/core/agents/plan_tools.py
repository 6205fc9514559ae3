"""The tools with which agents keep a plan of their own."""

PLAN_TOOLS = frozenset(("TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode", "update_plan", "write_todos"))
