from devs.core import Recorder


def test_a_todo_list_is_summed_up_by_its_progress(project):
    def task(field, title, status):
        return {field: title, "status": status}

    expected = {
        "TodoWrite 1 of 3 done: C": {
            "todos": [task("content", *one) for one in (("A", "completed"), ("B", "pending"), ("C", "in_progress"))]
        },
        "update_plan 0 of 1 done: A": {"plan": [task("step", "A", "pending")]},
        "write_todos 1 of 1 done": {"todos": [task("description", "A", "completed")]},
        "TaskUpdate task 2 completed": {"taskId": "2", "status": "completed"},
        "TodoWrite 0 of 0 done": {"todos": [None, "A"]},
    }
    with Recorder.open(project.root) as recorder, recorder.session("mine") as session:
        for summary, given in expected.items():
            with session.tool(summary.split()[0], given, effect="read") as call:
                pass
            assert recorder.timeline.step(call.step).summary == summary
