/* The record that makes a change to many files all-or-nothing.
 * docs/reference/programs-hivesync.md has its format.
 *
 * Each file gets two neighbours: first NEW, with its future content, and then OLD, a second name
 * for the present one. It is swapped by renaming NEW over it. So it has been swapped exactly if
 * OLD exists and NEW does not, and every step of undoing keeps that true. */
#ifndef PLUGWIRE_JOURNAL_H
#define PLUGWIRE_JOURNAL_H

#include "plugwire/base.h"

/* Every name that the engine makes, and leaves to no request, starts so. */
#define JOURNAL_NAME ".plugwire-patch"
#define JOURNAL_ID_SIZE 16

typedef struct journal_entry {
    const char *path; /* Relative to the root. */
    uint64_t before;  /* The digest of its old content. */
    uint64_t after;
} journal_entry;

typedef struct journal {
    int root;
    char id[JOURNAL_ID_SIZE + 1];
    journal_entry *entries;
    size_t count;
    size_t kept; /* Files that undoing left alone, because somebody had edited them since. */
    size_t lost; /* Files that may have stayed new, because their folder or OLD has gone. */
} journal;

typedef struct neighbours {
    int folder;
    const char *leaf;
    char new_name[64];
    char old_name[64];
} neighbours;

/* FNV-1a. Stored journals hold it, so it cannot be the library's hash, which may change. */
uint64_t journal_digest(plw_str content);

/* Each returns false and sets errno on failure. */
bool journal_open_entry(const journal *record, size_t index, neighbours *at);
bool journal_begin(const journal *record);
/* Makes all that was done to the entries' folders last. */
bool journal_sync(const journal *record);
/* After this the change stands. */
bool journal_commit(const journal *record);
/* Each ends the journal, and can be repeated after a failure or a kill. */
bool journal_tidy(const journal *record);
bool journal_undo(journal *record);

/* Finishes what a killed host left in `root`. EILSEQ if the journal is damaged or of a later
 * format. Set only `root`. Afterwards the counts say what was undone. */
bool journal_recover(journal *record);

#endif
