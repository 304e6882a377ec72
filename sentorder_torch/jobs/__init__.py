"""Work from files to files: ordering, scoring, checking, converting and fitting.

To follow `sentorder order` from its options to the finished file, read in this order:

    job.py       what is asked for, and the checks before any work
    running.py   `order_files` and `run_job`: cut the input into chunks, and collect their results
    workers.py   which process takes which step of a chunk, with the processes of `pool.py`
    stages.py    the steps themselves: read, tokenise, compute, encode
    journal.py   the unfinished output, resuming it, and renaming it when it is whole

`ranks.py` and `parts.py` share a job between machines, and `drafts.py` takes over for Markdown and plain prose.
"""
