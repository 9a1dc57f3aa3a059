"""A faulty host: the reference, after a change to the manifests that it reads, or with one flag.

usage: misled_host.py (OLD NEW | FLAG --flag) PROGRAM
"""

import os
import sys
from pathlib import Path

old, new, program = sys.argv[1:]
for path in Path(os.environ["PLUGWIRE_EXTENSIONS"]).glob("*/package.json"):
    path.write_text(path.read_text().replace(old, new))
os.execv(program, [program, "roo", *([new] if old == "FLAG" else [])])
