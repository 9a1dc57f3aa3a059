/* An extension's secrets are one document. It stays where its first secret went, in the keychain or
 * in the file, so that none seems lost while the keychain is away. */
#include "roo/store.h"

static const char *path_in(errand *work, const char *data) {
    return errand_format(work, "%s/secrets.json", data);
}

bool roo_has_secrets(errand *work, const char *data) {
    return roo_exists(path_in(work, data));
}

static bool parse(errand *work, roo_stored_secrets *out, plw_str text, const char *origin) {
    plw_error err;
    return roo_stored_secrets_decode(out, text, &work->arena, &err) == PLW_OK ||
           errand_blame(work, origin, text, &err);
}

static bool read_file(errand *work, roo_stored_secrets *out, const char *data) {
    const char *path = path_in(work, data);
    plw_str text;
    *out = (roo_stored_secrets){0};
    return !roo_exists(path) ||
           (roo_read_text(work, &text, path, ROO_LARGEST_JSON) && parse(work, out, text, path));
}

static bool load(errand *work, roo_stored_secrets *out, const char *data) {
    plw_str text;
    if (!read_file(work, out, data))
        return false;
    return !out->in_keychain || (roo_keychain_read(work, data, &text) &&
                                 (!text.size || parse(work, out, text, "the keychain")));
}

static bool spell(errand *work, plw_str *text, const roo_stored_secrets *secrets) {
    return (roo_stored_secrets_encode(text, secrets, &work->arena, NULL) == PLW_OK &&
            text->size <= ROO_LARGEST_JSON) ||
           errand_fail(work, "an extension's secrets may take 1 MiB in all");
}

static bool save(errand *work, roo_stored_secrets *secrets, const char *data) {
    const char *path = path_in(work, data);
    bool is_first = !roo_exists(path);
    plw_str text;
    plw_str note;
    if (is_first)
        secrets->in_keychain = roo_keychain_answers();
    if (!spell(work, &text, secrets))
        return false;
    if (!secrets->in_keychain)
        return roo_write_stored(work, path, text);
    /* The note comes first, so that uninstalling never misses an item. */
    return (!is_first || (spell(work, &note, &(roo_stored_secrets){.in_keychain = true}) &&
                          roo_write_stored(work, path, note))) &&
           roo_keychain_write(work, data, errand_format(work, "%.*s", (int)text.size, text.data));
}

bool roo_use_secret(errand *work, const char *data, const plw_roo_secret *asked, plw_str *value) {
    roo_stored_secrets secrets;
    *value = (plw_str){0};
    if (!load(work, &secrets, data))
        return false;
    roo_stored_secret *kept = errand_alloc(work, (secrets.entries.count + 1) * sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < secrets.entries.count; i++)
        if (!plw_str_equal(secrets.entries.items[i].key, asked->key))
            kept[count++] = secrets.entries.items[i];
        else if (asked->operation == PLW_ROO_SECRET_GET)
            *value = secrets.entries.items[i].value;
    if (asked->operation == PLW_ROO_SECRET_STORE)
        kept[count++] = (roo_stored_secret){.key = asked->key, .value = asked->value};
    else if (value->data || count == secrets.entries.count)
        return true;
    secrets.entries = (roo_stored_secrets_entries){kept, count};
    return save(work, &secrets, data);
}

bool roo_forget_secrets(errand *work, const char *data) {
    roo_stored_secrets secrets;
    errand attempt;
    errand_begin(&attempt);
    bool is_read = read_file(&attempt, &secrets, data);
    if (!is_read)
        fprintf(stderr, "warning: %s; it is removed all the same\n", attempt.error);
    /* A damaged file may have been the note. */
    bool in_keychain = is_read ? secrets.in_keychain : roo_keychain_answers();
    errand_end(&attempt);
    return !in_keychain || roo_keychain_clear(work, data);
}
