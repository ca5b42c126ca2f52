"""Runs clang-tidy on each file of a build whose result is not yet known to be clean.

A clean result is remembered under a digest of all that it rests on: the checks, the compiler's
flags, and every file that the source includes.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CHECKS = ROOT / ".clang-tidy"
CLEAN = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "corq" / "tidy"

# Versions before 22 also walk through the system's headers, which takes three times as long.
TIDY = os.environ.get("CLANG_TIDY", "clang-tidy-22")

# Under the build's -Werror, .clang-tidy could not choose which warnings count.
EXTRA_FLAGS = ["-Wno-error", "-Wno-unknown-warning-option"]


@cache
def content_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@cache
def tool_version() -> bytes:
    return subprocess.check_output([TIDY, "--version"]).splitlines()[0]


def files_read(compiler: list[str], source: str) -> list[Path]:
    rule = subprocess.check_output([*compiler, "-M", source], text=True)
    return [Path(word) for word in shlex.split(rule.replace("\\\n", " "))[1:]]


def inputs_digest(flags: list[str], files: list[Path]) -> str:
    digest = hashlib.sha256(tool_version())
    digest.update(" ".join(flags).replace(str(ROOT), "").encode())
    for path in [*files, CHECKS]:
        digest.update(content_digest(path))
    return digest.hexdigest()


def complaints(sources: list[Path], flags: list[str]) -> str | None:
    """Some checks pass over a file that is included, so a batch's sources are joined as text."""
    places = [
        f"{source}:{number}:"
        for source in sources
        for number in range(1, source.read_bytes().count(b"\n") + 1)
    ]
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "joined.cpp")
        joined.write_bytes(b"".join(source.read_bytes() for source in sources))
        # The check of names looks for its options beside the file.
        Path(folder, CHECKS.name).symlink_to(CHECKS)
        beside_source = ["-iquote", str(sources[0].parent)]
        command = [TIDY, "--quiet", str(joined), "--", *flags, *beside_source, *EXTRA_FLAGS]
        result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 0:
        return None
    place = re.escape(str(joined)) + r":(\d+):"
    return re.sub(place, lambda found: places[int(found[1]) - 1], result.stdout or result.stderr)


def is_clean(entry: dict[str, str]) -> bool:
    command = shlex.split(entry["command"])
    compiler, *flags = command[: command.index("-o")]
    files = files_read([compiler, *flags], entry["file"])
    marker = CLEAN / inputs_digest(flags, files)
    if marker.exists():
        return True
    source, *included = files
    batch = [path for path in included if path.suffix == ".cpp"]
    if (text := complaints(batch or [source], flags)) is not None:
        print(text, flush=True)
        return False
    marker.touch()
    return True


def main(build: Path) -> int:
    CLEAN.mkdir(parents=True, exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(is_clean, entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} batches and files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
