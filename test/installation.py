"""PostgreSQL installations, and private copies that can be altered freely.

`python -m test.installation ROOT` copies the installation that $PG_CONFIG names into ROOT, laid
out for `make install DESTDIR=ROOT`, and prints the path of the copy's pg_config.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from test.shims import compile_library


class Installation:
    """The folders that a pg_config reports; by default $PG_CONFIG, or the one on the path."""

    def __init__(self, pg_config: Path | None = None) -> None:
        program = pg_config or os.environ.get("PG_CONFIG", "pg_config")
        folders = subprocess.check_output(
            [program, "--bindir", "--pkglibdir", "--sharedir"], text=True
        )
        self.bindir, self.pkglibdir, self.sharedir = map(Path, folders.splitlines())
        self.pg_config = self.bindir / "pg_config"
        self.library = self.pkglibdir / "pg_kernels.so"
        self.engine = self.pkglibdir / "pg_kernels_engine"

    def server_env(self, scratch: Path) -> dict[str, str]:
        """What a server needs in order to load the library, if that was built with ASan."""
        linked = subprocess.run(["ldd", self.library], capture_output=True, text=True).stdout
        if not re.search(r"libasan\.", linked):
            return {}
        # ASan must come first, and find the C++ library to intercept. PostgreSQL frees little.
        runtimes = re.findall(r"lib(?:asan|stdc\+\+)\.\S+ => (\S+)", linked)
        # As it starts, ASan looks for this function. If p11-kit's newlocale() starts it, the
        # message about the failed look-up breaks the C library's locale lock, and the server hangs.
        demangler = scratch / "demangler.so"
        compile_library("void* swift_demangle(void) { return 0; }", demangler)
        return {
            "LD_PRELOAD": " ".join([*runtimes, str(demangler)]),
            "ASAN_OPTIONS": "detect_leaks=0",
        }

    def copy_to(self, root: Path) -> "Installation":
        """PostgreSQL finds its folders relative to its programs, so the copy stands alone."""
        for folder in (self.bindir, self.pkglibdir, self.sharedir):
            shutil.copytree(
                folder,
                root / folder.relative_to("/"),
                symlinks=True,
                dirs_exist_ok=True,
                ignore=shutil.ignore_patterns("bitcode", "man"),
            )
        copy = Installation(root / self.pg_config.relative_to("/"))
        # Some builds, such as conda's, keep to their first folders, which must not be altered.
        if copy.pkglibdir == self.pkglibdir or copy.sharedir == self.sharedir:
            raise RuntimeError(f"the PostgreSQL in {self.bindir} cannot run from a copy")
        return copy


if __name__ == "__main__":
    print(Installation().copy_to(Path(sys.argv[1])).pg_config)
