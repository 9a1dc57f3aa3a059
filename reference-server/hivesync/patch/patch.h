/* Safe patching: the only code that writes a user's files. It blocks, and any thread may call it.
 */
#ifndef PLUGWIRE_PATCH_H
#define PLUGWIRE_PATCH_H

#include "hivesync_v1.h"

#define PATCH_MOST_FILES 10000
#define PATCH_MOST_BYTES ((size_t)256 << 20)

typedef enum patch_outcome {
    PATCH_APPLIED,
    PATCH_REFUSED,  /* Every file is as it was. */
    PATCH_CONFLICT, /* Likewise, but for what somebody else changed meanwhile. */
    PATCH_STUCK     /* It could be neither finished nor undone. The journal is still there. */
} patch_outcome;

typedef struct patch_result {
    patch_outcome outcome;
    char reason[256]; /* It holds no text of the request's. After a success it may be empty. */
    int error;        /* The libuv error behind `reason`, if a call of the system failed. */
    size_t culprit;   /* The index of a change to the file that stood in the way. */
    size_t *firsts;   /* If applied: the index of each file's first change, rising. To be freed. */
    size_t file_count;
} patch_result;

/* `root` is a real path. */
patch_result patch_apply(const char *root, const hivesync_v1_change *changes, size_t count);

/* Finishes or undoes a change that a kill cut short, as patch_apply does first. PATCH_APPLIED means
 * that the project is in order; `reason` then says what was done, if anything. */
patch_result patch_recover(const char *root);

#endif
