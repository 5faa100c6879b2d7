"""The first photo after an install says why it is slow, and the second says nothing."""

import os
import subprocess
import sys


def test_only_the_run_that_compiles_says_so(tmp_path, sample_photos):
    def notices(photo):
        program = "import rcfc, sys; rcfc.extract(sys.argv[1])"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", program, sample_photos / photo]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stderr.splitlines()

    (notice,) = notices("camera.png")
    assert notice.startswith("note: compiling the feature extractor")
    assert notices("coffee.png") == []
