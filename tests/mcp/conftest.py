import pytest

from devs.core import Recorder
from support.mcp_clients import Direct, Wire


@pytest.fixture
def connect(bare):
    made = []

    def make(name="test-client", root=None):
        made.append(Direct(root or bare.root, name))
        return made[-1]

    yield make
    for one in made:
        one.connection.close()


@pytest.fixture
def call(project, connect):
    return connect()


@pytest.fixture
def wire(bare):
    made = []

    def make(**options):
        made.append(Wire(bare.root, **options))
        return made[-1]

    yield make
    for one in made:
        one.close()


@pytest.fixture
def work(project):
    """Records a shell step of a session, without the cost of hook processes. Returns the session's id and the step."""
    with Recorder.open(project.root) as recorder:

        def step(command, session="one", prompt=None):
            live = recorder.session("claude", session)
            if prompt:
                live.prompt(prompt)
            with live.tool("Bash", {"command": command}, command=command) as running:
                running.output = project.sh(command)
            return live.id, running.step

        yield step
