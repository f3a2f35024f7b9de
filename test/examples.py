"""Reads the examples out of a Markdown page and runs them as a reader would.

A `text` block directly after a block of code is what that code must print, apart from trailing
spaces and psql's row counts. SQL may fail only where that block shows the ERROR.
"""

import difflib
import re
import subprocess
import sys
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from test.cluster import Cluster

ROOT = Path(__file__).parent.parent
DATABASE = "examples"
END_OF_EXAMPLE = "-- end of example --"
HEADING_OR_BLOCK = re.compile(
    r"^#+ (?P<heading>[^\n]+)"
    r"|^ *```(?P<fence>[^\n]*)\n(?P<code>.*?)^ *```\n"
    r"(?:\s*```text\n(?P<output>.*?)^ *```\n)?",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Example:
    location: str
    heading: str
    fence: str
    code: str
    output: str | None

    def check(self, printed: str) -> None:
        if self.output is not None:
            difference = "\n".join(
                difflib.unified_diff(
                    _lines(self.output), _lines(printed), "page", "printed", lineterm=""
                )
            )
            assert not difference, f"{self.location}\n{difference}"


def read_examples(page: Path, *fences: str) -> list[Example]:
    """The blocks that open with one of `fences`, such as "sql", in the page's order."""
    markdown = page.read_text()
    examples = []
    heading = ""
    for found in HEADING_OR_BLOCK.finditer(markdown):
        heading = found["heading"] or heading
        if found["fence"] in fences:
            line = markdown.count("\n", 0, found.start()) + 1
            # Both blocks may be indented, inside a list.
            indent = re.compile(rf"^ {{{found[0].index('`')}}}", re.MULTILINE)
            output = found["output"] and indent.sub("", found["output"])
            code = textwrap.dedent(found["code"])
            examples.append(Example(f"{page.name}:{line}", heading, found["fence"], code, output))
    return examples


def create_database(cluster: Cluster, examples: Sequence[Example]) -> None:
    """An empty database, with the extension unless the examples create it themselves."""
    creates = any(re.search(r"CREATE EXTENSION [\w ]*pg_kernels", e.code) for e in examples)
    cluster.run("createdb", DATABASE, "--template", "template0" if creates else "template1")


def run_sql(
    cluster: Cluster,
    examples: Sequence[Example],
    folder: Path | None = None,
    variables: Mapping[str, object] | None = None,
) -> list[str]:
    """What each example prints in one psql session, started in `folder`."""
    script = "".join(
        f"\\set ON_ERROR_STOP {'ERROR:' not in (example.output or '')}\n"
        f"{example.code}\\echo '{END_OF_EXAMPLE}'\n"
        for example in examples
    )
    assignments = [f"--set={name}={value}" for name, value in (variables or {}).items()]
    psql = subprocess.run(
        [cluster.installation.bindir / "psql", "--no-psqlrc", "--quiet", *assignments],
        input=script,
        env=_client_env(cluster),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    *printed, rest = psql.stdout.split(f"{END_OF_EXAMPLE}\n")
    assert len(printed) == len(examples), f"{examples[len(printed)].location}\n{rest}"
    assert psql.returncode == 0 and not rest, f"a statement lacks its semicolon\n{rest}"
    return printed


def check_sql(
    cluster: Cluster,
    examples: Sequence[Example],
    folder: Path | None = None,
    variables: Mapping[str, object] | None = None,
) -> None:
    printed = run_sql(cluster, examples, folder, variables)
    for example, output in zip(examples, printed, strict=True):
        example.check(output)


def check_python(cluster: Cluster, examples: Sequence[Example]) -> None:
    """Runs the examples as one program, with libpq's variables naming the database."""
    program = "".join(f"{example.code}print({END_OF_EXAMPLE!r})\n" for example in examples)
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=_client_env(cluster), encoding="utf-8"
    )
    for example, output in zip(examples, printed.split(f"{END_OF_EXAMPLE}\n")[:-1], strict=True):
        example.check(output)


def _client_env(cluster: Cluster) -> dict[str, str]:
    return cluster.client_env() | {"PGDATABASE": DATABASE, "PGCLIENTENCODING": "UTF8"}


def _lines(output: str) -> list[str]:
    bare = re.sub(r" +$|^\(\d+ rows?\)\n", "", output, flags=re.MULTILINE)
    return bare.strip("\n").splitlines()
