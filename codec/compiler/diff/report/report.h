/* The outcome of a run, and its four printed forms. */
#ifndef PLUGWIREC_DIFF_REPORT_H
#define PLUGWIREC_DIFF_REPORT_H

#include "diff/rules/findings.h"

void print_text(comparison_list all);
void print_json(comparison_list all);
void print_github(comparison_list all);
void print_markdown(comparison_list all);

/* Changes are counted once, by their kind, whether or not they stand. */
typedef struct tally {
    size_t breaking;
    size_t undecided;
    size_t notes;
    size_t accepted;
    size_t standing_breaks;
    size_t standing_doubts;
} tally;

tally tally_of(const comparison *first, size_t count);
/* compatible, breaking or undecided. */
const char *verdict_of(tally counted);

/* A location as it is shown. An old one from git has a path in the repository, and a revision. */
typedef struct shown_place {
    const char *path;
    const char *revision;
    size_t line;
    size_t column;
} shown_place;

shown_place show_place(location at);
/* The new one if there is any. */
shown_place main_place(const finding *found);
/* FILE:LINE */
const char *place_text(shown_place at);
/* Such as "an old plugin that sends to a new host". */
const char *who_breaks(const finding *found);

/* For people, findings that read alike are one entry. */
typedef struct report_entry {
    const finding *found;
    LIST(const finding *) repeats;
} report_entry;

typedef LIST(report_entry) entry_list;

/* Breaks first, then what is undecided, then notes. */
entry_list entries_of(const comparison *both, bool joins_alike);
/* breaking, undecided, note or accepted. */
const char *label_of(const finding *found);
/* Such as "save, at /payload/tag". */
const char *subject_of(const finding *found);
/* The lines that tell of an entry, each starting with `indent` and ending with a line end. */
const char *details_of(report_entry shown, const char *indent);
/* The kinds of parts that a document has and that are not compared, such as "security". */
name_list uncompared_of(const comparison *both);
/* One sentence or more on the comparison as a whole. */
const char *summary_of(const comparison *both);
/* For a large report, lines that count its findings by rule and by file. Otherwise NULL. */
const char *overview_of(comparison_list all);
/* Lines that say in which order or direction all is safe, and how to ask for that; or NULL. */
const char *advice_of(comparison_list all);

#endif
