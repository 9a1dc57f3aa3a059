#include "support/machine.h"

#include "support/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool has_failed;

void machine_prepare(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Or the next file to be opened would take the stream's place. Using it still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void blame_machine(void) {
    has_failed = true;
}

bool machine_has_failed(void) {
    return has_failed;
}

const char *cause_of(int error) {
    static const int of_the_machine[] = {EAGAIN, EDQUOT, EFBIG,  EIO,
                                         EMFILE, ENFILE, ENOMEM, ENOSPC};
    for (size_t i = 0; i < COUNT_OF(of_the_machine); i++)
        has_failed |= error == of_the_machine[i];
    return strerror(error);
}

int output_failure(void) {
    static int first;
    if (!first && ferror(stdout))
        first = errno ? errno : EIO;
    return first;
}

plw_status decode_json(plw_value *out, plw_str json, plw_arena *arena, plw_error *err) {
    plw_status status = plw_value_decode(out, json, arena, err);
    if (status == PLW_ERR_MEMORY)
        out_of_memory();
    return status;
}

/* Without a report, only malloc's errno tells. */
static bool unless_exhausted(bool is_valid, int errno_before) {
    if (!is_valid && errno == ENOMEM)
        out_of_memory();
    errno = errno_before;
    return is_valid;
}

bool validate_value_in(plw_arena *arena, const plw_schema *schema, const plw_value *value,
                       plw_report *report, void *user) {
    int before = errno;
    errno = 0;
    return unless_exhausted(plw_validate_in(arena, schema, value, report, user), before);
}

bool validate_part(plw_arena *arena, plw_memo *memo, const plw_schema *schema,
                   const plw_value *value) {
    int before = errno;
    errno = 0;
    return unless_exhausted(plw_validate_part(arena, memo, schema, value), before);
}

bool validate_value(const plw_schema *schema, const plw_value *value, plw_report *report,
                    void *user) {
    plw_arena heap;
    plw_arena_init(&heap);
    return validate_value_in(&heap, schema, value, report, user);
}
