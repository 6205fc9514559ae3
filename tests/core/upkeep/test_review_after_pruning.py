from support.quick import QuickAgent


def test_a_pruned_version_gets_a_cause_and_a_hint(project, days_pass):
    agent = QuickAgent(project)
    agent.prompt("Write it")
    prompt = project.last_step("prompt")
    agent.write("app.py", "first\n")
    agent.prompt("Again")
    agent.write("app.py", "second\n")
    agent.hook("SessionEnd")
    days_pass(30)
    project.devs("gc")
    for command, status in ((["review"], 3), (["diff"], 3), (["undo", "--lines", "app.py:1"], 1)):
        text = project.devs(*command, "--prompt", prompt, status=status).text
        assert "pruned" in text and "hint: " in text
