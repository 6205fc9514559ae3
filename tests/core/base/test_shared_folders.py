import os

import pytest

from devs.core import DevsError
from devs.core.base.locate import candidates, refuse_as_root


def test_the_shared_temporary_folder_is_never_a_root():
    shared = os.path.realpath("/tmp")
    assert candidates(f"{shared}/scratch/project")[:2] == [f"{shared}/scratch/project", f"{shared}/scratch"]
    assert shared not in candidates(f"{shared}/scratch/project")
    with pytest.raises(DevsError, match="too wide"):
        refuse_as_root("/tmp")
