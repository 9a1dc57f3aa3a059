/* Chooses the files of the default preview. It blocks, and any thread may call it. */
#ifndef PLUGWIRE_PACKING_H
#define PLUGWIRE_PACKING_H

#include <stdatomic.h>
#include <stddef.h>

/* It starts as zeros. */
typedef struct packing {
    atomic_bool is_cancelled;
    int error; /* An errno, or 0. */
    size_t secret_count;
    char secrets[320]; /* As many of their names as fit, for the log. */
} packing;

/* Writes the new file `list`, with a NUL after the name of each file and folder to pack. */
void packing_list(packing *self, const char *root, const char *list);

#endif
