/* What the host keeps on disk, in its home:
 *
 *   extensions/NAME/code/        the package's files
 *   extensions/NAME/state.json   whether it is enabled, and what it has been granted
 *   data/NAME/                   secrets.json, counts.json and owner.json
 *   settings.json                written by the user */
#ifndef PLUGWIRE_ROO_STORE_H
#define PLUGWIRE_ROO_STORE_H

#include "plugwire/roo.h"
#include "roo/files.h"

#include "roo_stored.h"

#define ROO_LARGEST_JSON ((size_t)1 << 20)

typedef struct roo_package {
    const char *folder; /* Absolute. */
    const char *place;  /* The folder with its state.json; NULL unless it is installed. */
    /* Where the user took it from. Empty if it was installed before that was recorded. */
    plw_str source;
    plw_raw text;
    roo_v1_manifest manifest;
    unsigned granted;
    bool enabled;
} roo_package;

/* store.c. Messages name the manifest as being in `shown`. */
bool roo_read_package(errand *work, roo_package *out, const char *folder, const char *shown);
/* Whether this host can run it. */
bool roo_check_package(errand *work, const roo_package *package, const char *shown);
/* Of an installed extension; NULL if `name` is none that a manifest can have. */
const char *roo_place_of(errand *work, const char *home, const char *kind, const char *name);
bool roo_read_installed(errand *work, roo_package *out, const char *home, const char *name);
bool roo_read_state(errand *work, roo_package *package);
bool roo_write_state(errand *work, const roo_package *package);
/* Adds to *permissions those of a list with commas. */
bool roo_read_permissions(errand *work, unsigned *permissions, const char *list);

/* owner.c */
/* The `source` of what is at `path`. */
plw_str roo_source_of(errand *work, const char *path, const roo_v1_manifest *manifest);
/* Fails unless `package` may have the grants of `old`, which may be NULL, and what is in `data`.
 * With `is_vouched_for` its source does not matter. */
bool roo_check_heir(errand *work, const roo_package *package, const roo_package *old,
                    const char *data, bool is_vouched_for);
/* Records whose `data` is. The caller holds its lock. */
bool roo_claim_data(errand *work, const char *data, const roo_package *package);

/* package.c */
bool roo_pack(errand *work, const roo_package *package, const char *archive);
/* Uncompressed, into a folder that is ours alone. */
bool roo_pack_draft(errand *work, const roo_package *package, const char *archive);
bool roo_unpack(errand *work, const char *archive, const char *folder);

/* secrets.c and counts.c. `data` is an extension's folder, whose lock the caller holds. They block,
 * and may run on any thread. value->data stays NULL unless a secret is read. */
bool roo_use_secret(errand *work, const char *data, const plw_roo_secret *asked, plw_str *value);
bool roo_has_secrets(errand *work, const char *data);
bool roo_forget_secrets(errand *work, const char *data);
bool roo_add_counts(errand *work, const char *data, roo_stored_counts_entries added);

/* keychain.c: one item for each `data` folder. *text is empty if there is none. */
bool roo_keychain_answers(void);
bool roo_keychain_read(errand *work, const char *data, plw_str *text);
bool roo_keychain_write(errand *work, const char *data, const char *text);
bool roo_keychain_clear(errand *work, const char *data);

#endif
