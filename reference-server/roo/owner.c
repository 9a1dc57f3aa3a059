/* Who gets what an earlier extension of the same name was trusted with.
 *
 * Anybody can copy a manifest's name and publisher. What they cannot choose is where the user takes
 * an extension from, so that is recorded too. */
#include "roo/store.h"

#include <fnmatch.h>
#include <string.h>

plw_str roo_source_of(errand *work, const char *path, const roo_v1_manifest *manifest) {
    const char *real = roo_resolve(work, path);
    char *source = errand_format(work, "%s", real ? real : path);
    const char *last = strrchr(source, '/');
    /* The versions of a package that lie side by side are one source. */
    if (last && fnmatch(errand_format(work, "/%s-[0-9]*.zip", manifest->name.data), last, 0) == 0)
        source =
            errand_format(work, "%.*s/%s-*.zip", (int)(last - source), source, manifest->name.data);
    /* It is kept in JSON, and a path may be any bytes. */
    if (!plw_utf8_valid(plw_str_from(source)))
        for (char *at = source; *at; at++)
            if (*at & 0x80)
                *at = '?';
    return plw_str_from(source);
}

static const char *owner_path(errand *work, const char *data) {
    return errand_format(work, "%s/owner.json", data);
}

/* Its publisher has no `data` if there is no owner. */
static bool read_owner(errand *work, roo_stored_owner *out, const char *data) {
    const char *path = owner_path(work, data);
    plw_str text;
    plw_error err;
    *out = (roo_stored_owner){0};
    if (!roo_exists(path))
        return true;
    return roo_read_text(work, &text, path, ROO_LARGEST_JSON) &&
           (roo_stored_owner_decode(out, text, &work->arena, &err) == PLW_OK ||
            errand_blame(work, path, text, &err));
}

bool roo_check_heir(errand *work, const roo_package *package, const roo_package *old,
                    const char *data, bool is_vouched_for) {
    const char *name = package->manifest.name.data;
    roo_stored_owner owner;
    if (old && !plw_str_equal(old->manifest.publisher, package->manifest.publisher))
        return errand_fail(work, "%s is installed from the publisher %s; uninstall that first",
                           name, roo_harmless(work, old->manifest.publisher));
    if (!read_owner(work, &owner, data))
        return false;
    if (owner.publisher.data && !plw_str_equal(owner.publisher, package->manifest.publisher))
        return errand_fail(work,
                           "the data of %s is kept for the publisher %s; uninstall that first",
                           name, roo_harmless(work, owner.publisher));
    plw_str source = old ? old->source : owner.source;
    bool is_at_stake = roo_has_secrets(work, data) ||
                       (old && old->granted & plw_roo_requested(&package->manifest));
    if (is_vouched_for || !is_at_stake || !source.size || plw_str_equal(source, package->source))
        return true;
    return errand_fail(work,
                       "%s has permissions or secrets, and came from %s. If this is the same "
                       "extension, install it with --replace %s; else uninstall %s first",
                       name, roo_harmless(work, source), name, name);
}

bool roo_claim_data(errand *work, const char *data, const roo_package *package) {
    roo_stored_owner owner;
    plw_str text;
    if (!read_owner(work, &owner, data))
        return false;
    if (owner.publisher.data && plw_str_equal(owner.source, package->source))
        return true;
    owner = (roo_stored_owner){.publisher = package->manifest.publisher,
                               .has_source = package->source.size,
                               .source = package->source};
    if (roo_stored_owner_encode(&text, &owner, &work->arena, NULL) != PLW_OK)
        return errand_fail(work, "out of memory");
    return roo_write_stored(work, owner_path(work, data), text);
}
