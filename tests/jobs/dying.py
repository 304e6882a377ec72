"""`python dying.py SIGNAL RANK ARGUMENTS...` is the command, but a rank gets the signal once, after three chunks."""

import os
import signal
import sys
from pathlib import Path

from sentorder_torch.cli import main
from sentorder_torch.jobs.journal import Journal

add = Journal.add


def add_and_die(journal, *chunk):
    add(journal, *chunk)
    if journal.progress.chunks == 3 and os.environ.get("RANK", "0") == rank and not Path("died").exists():
        Path("died").touch()
        os.kill(os.getpid(), getattr(signal, name))


if __name__ == "__main__":
    name, rank, *arguments = sys.argv[1:]
    Journal.add = add_and_die
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with it ignored
    main(arguments)
