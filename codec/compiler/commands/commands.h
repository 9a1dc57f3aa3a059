#ifndef PLUGWIREC_COMMANDS_H
#define PLUGWIREC_COMMANDS_H

#include "flags.h"
#include "load/source.h"

typedef enum exit_code {
    EXIT_FINE = 0,
    EXIT_FINDINGS = 1,
    EXIT_USAGE = 2,
    EXIT_NO_VERDICT = 3
} exit_code;

#define MOST_SELECTED 1000

/* The command line. An option that was not given is NULL, and a switch that was is not. */
typedef struct options {
    const char *command;
    LIST(const char *) operands;
    load_options loading;

    const char *output;
    const char *prefix;
    const char *only[MOST_SELECTED + 1];
    const char *depfile;
    const char *standalone;
    const char *tool;
    const char *fuzzer;
    const char *type;
    const char *from;
    const char *format;
    const char *max_size;
    const char *max_depth;
    const char *upgrade;
    const char *direction;
    const char *against;
    const char *strict;
    const char *accept;
    const char *update_accept;
    const char *ignore_formats;
    const char *budget;
} options;

exit_code run_generate(const options *given);
exit_code run_validate(const options *given);
exit_code run_diff(const options *given);
exit_code run_samples(const options *given);
exit_code run_docs(const options *given);
exit_code run_bundle(const options *given);

/* Loads the first operand; FILEs must follow it, or else nothing. NULL after a message. */
const source *given_source(const options *given, bool takes_files);
/* Prints "plugwirec: MESSAGE" and returns EXIT_USAGE. */
PRINTF_LIKE(1) exit_code usage_error(const char *pattern, ...);
/* Prints "plugwirec: note: MESSAGE". */
PRINTF_LIKE(1) void print_note(const char *pattern, ...);
/* The entry that --type names; NULL after a message. */
const entry *chosen_entry(const source *input, const char *name);

#endif
