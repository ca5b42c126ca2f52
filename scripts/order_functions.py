"""Prints the functions that corq runs for an ordinary job, for the linker to lay them together.

The kernel maps a program in blocks of 64 KiB. Scattered, those functions touch most of the blocks.
This runs a copy of the program with a breakpoint on each function, so it needs x86-64 and ptrace.
"""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

WORK = """
for each in 1 2 3 4 5 6 7 8; do "$CORQ" submit --gpus 1 -- true; done
"$CORQ" run -- sh -c 'echo hello; sleep 2'
"$CORQ" submit --array 1-20 -- true
"$CORQ" wait e1
"$CORQ" ls --all >/dev/null
"$CORQ" server stop
"$CORQ" ls
"$CORQ" server stop
"""

BREAKPOINT = 0xCC
TRACE_ME, CONTINUE, POKE_USER, PEEK_USER, SET_OPTIONS = 0, 7, 6, 3, 0x4200
FOLLOW_ALL_AND_KILL_ON_EXIT = 0x10001E
INSTRUCTION_POINTER = 128
WAIT_FOR_THREADS_TOO = 0x40000000

libc = ctypes.CDLL(None)
libc.ptrace.restype = ctypes.c_long
libc.ptrace.argtypes = [ctypes.c_long] * 4


def functions_of(program: Path) -> tuple[dict[int, str], int]:
    """Their names by address, and how far an address lies above its place in the file."""
    symbols = subprocess.check_output(["readelf", "--wide", "--syms", program], text=True)
    rows = [line.split() for line in symbols.splitlines()]
    names = {int(row[1], 16): row[7] for row in rows if row[3:4] == ["FUNC"] and row[6] != "UND"}
    segments = subprocess.check_output(["readelf", "--wide", "--segments", program], text=True)
    code = next(line.split() for line in segments.splitlines() if " R E " in line)
    return names, int(code[2], 16) - int(code[1], 16)


def load_address(pid: int) -> int:
    return int(Path(f"/proc/{pid}/maps").read_text().partition("-")[0], 16)


def step_back(pid: int, code: bytes, shift: int) -> int:
    """Takes away the breakpoint that the process has met, and gives its address in the program."""
    place: int = libc.ptrace(PEEK_USER, pid, INSTRUCTION_POINTER, 0) - 1
    address = place - load_address(pid)
    with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), code[address - shift : address - shift + 1], place)
    libc.ptrace(POKE_USER, pid, INSTRUCTION_POINTER, place)
    return address


def start_work(program: Path, home: Path) -> int:
    (home / "config.yaml").write_text("node: {cpus: 2, gpus: 1}\n")
    environment = os.environ | {"CORQ": str(program), "CORQ_HOME": str(home)}
    if (pid := os.fork()) == 0:
        libc.ptrace(TRACE_ME, 0, 0, 0)
        os.chdir(home)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        os.execvpe("sh", ["sh", "-ec", WORK], environment)
    os.waitpid(pid, 0)
    libc.ptrace(SET_OPTIONS, pid, 0, FOLLOW_ALL_AND_KILL_ON_EXIT)
    libc.ptrace(CONTINUE, pid, 0, 0)
    return pid


def addresses_reached(shell: int, code: bytes, shift: int) -> list[int]:
    """Those that the most processes reach come first, so that a command's lie closest."""
    reached: Counter[int] = Counter()
    while True:
        try:
            pid, status = os.waitpid(-1, WAIT_FOR_THREADS_TOO)
        except ChildProcessError:
            return [address for address, _ in reached.most_common()]
        if not os.WIFSTOPPED(status):
            if pid == shell and status != 0:
                sys.exit("a command failed")
            continue
        cause = os.WSTOPSIG(status)
        is_event = status >> 16 != 0
        if cause == signal.SIGTRAP and not is_event:
            reached[step_back(pid, code, shift)] += 1
        libc.ptrace(CONTINUE, pid, 0, 0 if cause in (signal.SIGTRAP, signal.SIGSTOP) else cause)


def main(program: Path) -> None:
    names, shift = functions_of(program)
    code = program.read_bytes()
    trapped = bytearray(code)
    for address in names:
        trapped[address - shift] = BREAKPOINT
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "corq")
        copy.write_bytes(trapped)
        copy.chmod(0o755)
        for address in addresses_reached(start_work(copy, Path(folder)), code, shift):
            print(names[address])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
