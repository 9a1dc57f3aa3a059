"""plugwire upgrade"""

import json
from argparse import Namespace
from pathlib import Path

from plugwire import profiles, saving, vectors
from plugwire.errors import Exit, UsageError
from plugwire.protocol import Protocol, manifest


def run(arguments: Namespace) -> Exit:
    if not (folder := arguments.folder or arguments.own_profile):
        raise UsageError("give a DIR, on the command line or as `profile` in plugwire.toml")
    protocol = Protocol(Path(folder))
    read, path = protocol.manifest, protocol.path
    if not read.is_migrated:
        print(f"{path} has format {manifest.FORMAT} already.")
        return Exit.FINE
    if read.ignored:
        where = manifest.located(path, read.ignored[0])
        raise UsageError(
            f"{where}: this member would be lost, so fix or remove it first; nothing was written"
        )
    # A copy of a shipped profile gets that one's behaviour, and not the guesses alone.
    members = profiles.protocol_of(f"{folder}/").members
    for place, fault in manifest.faults(members):
        raise UsageError(f"{manifest.located(path, place)}: {fault}; nothing was written")
    old_hash, had_vectors = vectors.source_hash(path), vectors.stored(protocol.folder) is not None
    saving.save(
        path, json.dumps(members, indent=2, ensure_ascii=False, default=float) + "\n", saving.ANY
    )
    if had_vectors:
        vectors.note_new_source(protocol.folder, old_hash, vectors.source_hash(path))
    print(f"{path} now has format {manifest.FORMAT}.")
    if read.assumed:
        print("Format 1 could not say these things, so check that they hold:\n")
        print(*(f"  {each}" for each in read.assumed), sep="\n")
    return Exit.FINE
