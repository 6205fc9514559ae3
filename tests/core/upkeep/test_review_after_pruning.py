from support.quick import QuickAgent


def test_a_pruned_version_gets_a_cause_and_a_hint(project, days_pass):
    agent = QuickAgent(project)
    agent.prompt("Write it")
    prompt = project.last_step("prompt")
    agent.write("app.py", "first\n")
    project.commit("First")
    agent.prompt("Again")
    agent.write("app.py", "second\n")
    agent.hook("SessionEnd")
    days_pass(30)
    project.devs("gc")
    assert "pruned" in project.devs("review", "HEAD", status=3).text
    for command in ("review", "diff"):
        text = project.devs(command, "--prompt", prompt, status=3).text
        assert "pruned" in text and "hint: " in text
