"""What `make demo` prints after the build."""
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from harness import NOBODY_OPTIONS, PERF_SF, ROOT, run

HOT_PATH = (r"(?s)main spell\.py:\d+\n.*count_topics spell\.py:\d+\n.*correct spell\.py:\d+\n"
            r".*nearest fuzzy\.c:\d+\n.*edit_distance fuzzy\.c:\d+\n")


@pytest.mark.parametrize("ordinary", [False, True])
def test_the_demo_is_one_screen_with_a_named_hot_path(request, ordinary):
    if ordinary:
        request.getfixturevalue("as_nobody")
    user = NOBODY_OPTIONS if ordinary else {}
    with tempfile.TemporaryDirectory() as tree:
        for part in "scripts/setup", "Documentation/examples":
            shutil.copytree(ROOT / part, Path(tree, part))
        build = Path(tree, "build")
        build.mkdir()
        shutil.copy(PERF_SF, build)
        os.chmod(tree, 0o755)
        build.chmod(0o777)
        options = dict(env={**os.environ, "HOME": str(build)}, **user)
        screen = run("scripts/setup/demo", "build", sys.executable, cwd=tree, **options).stdout
        assert re.search(HOT_PATH, screen) and "0x" not in screen, screen
        assert max(map(len, screen.splitlines())) <= 100
        # The recorder adds notes on a busy machine, so four lines are set aside for it.
        rest = re.sub(r"(?s)perf-sf: wrote .*?\n\n", "\n", screen)
        assert len(rest.splitlines()) <= 30 - 4, screen

        suggested = re.findall(r"(?m)^  (\.\./perf-sf .*?)  ", screen)
        assert len(suggested) >= 3
        for command in suggested:
            run("sh", "-c", command.replace("COMMAND", "true"), cwd=build / "demo", **options)
