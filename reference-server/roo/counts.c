/* The opt-in counts. They never leave this computer. */
#include "roo/store.h"

#include <string.h>

/* An extension that puts the user's text into its codes must not fill the disk with it. */
#define MOST_KINDS 500
#define LONGEST_CODE 128

bool roo_add_counts(errand *work, const char *data, roo_stored_counts_entries added) {
    const char *path = errand_format(work, "%s/counts.json", data);
    roo_stored_counts counts = {0};
    plw_str text = PLW_STR("");
    plw_error err;
    if (roo_exists(path) && !roo_read_text(work, &text, path, ROO_LARGEST_JSON))
        return false;
    if (text.size && roo_stored_counts_decode(&counts, text, &work->arena, &err) != PLW_OK)
        return errand_blame(work, path, text, &err);
    size_t count = counts.entries.count;
    roo_stored_tally *all = errand_alloc(work, (count + MOST_KINDS) * sizeof *all);
    if (count)
        memcpy(all, counts.entries.items, count * sizeof *all);
    for (size_t i = 0; i < added.count; i++) {
        const roo_stored_tally *each = &added.items[i];
        size_t at = 0;
        while (at < count && !(plw_str_equal(all[at].errorCode, each->errorCode) &&
                               plw_str_equal(all[at].severity, each->severity)))
            at++;
        if (at == count && count < MOST_KINDS && each->errorCode.size <= LONGEST_CODE)
            all[count++] =
                (roo_stored_tally){.errorCode = each->errorCode, .severity = each->severity};
        if (at < count)
            all[at].total++;
    }
    counts.entries = (roo_stored_counts_entries){all, count};
    return roo_stored_counts_encode(&text, &counts, &work->arena, NULL) == PLW_OK
               ? roo_write_stored(work, path, text)
               : errand_fail(work, "out of memory");
}
