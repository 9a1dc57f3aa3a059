#include "roo/store.h"

#include <string.h>

static const char *manifest_path(errand *work, const char *folder) {
    return errand_format(work, "%s/package.json", folder);
}

bool roo_read_package(errand *work, roo_package *out, const char *folder, const char *shown) {
    plw_error err;
    *out = (roo_package){.folder = roo_resolve(work, folder), .enabled = true};
    if (!out->folder)
        return errand_cannot(work, "read", shown);
    if (!roo_exists(manifest_path(work, folder)))
        return errand_fail(work, "%s has no package.json", shown);
    if (!roo_read_text(work, &out->text, manifest_path(work, folder), ROO_LARGEST_JSON))
        return false;
    return plw_roo_manifest_read(&out->manifest, out->text, &work->arena, &err) == PLW_OK ||
           errand_blame(work, manifest_path(work, shown), out->text, &err);
}

bool roo_check_package(errand *work, const roo_package *package, const char *shown) {
    static const char *const endings[] = {"", ".js", ".cjs", ".mjs"};
    const roo_v1_manifest *manifest = &package->manifest;
    plw_error err;
    if (plw_roo_manifest_check_engine(manifest, &err) != PLW_OK)
        return errand_blame(work, manifest_path(work, shown), package->text, &err);
    const char *entry = manifest->has_main ? manifest->main.data : manifest->command.items[0].data;
    if (!manifest->has_main && (entry[0] == '/' || !strchr(entry, '/')))
        return true;
    for (size_t i = 0; i < (manifest->has_main ? PLW_COUNT_OF(endings) : 1); i++)
        if (roo_exists(errand_format(work, "%s/%s%s", package->folder, entry, endings[i])))
            return true;
    return errand_fail(work, "%s is not built: it has no %s", shown, entry);
}

const char *roo_place_of(errand *work, const char *home, const char *kind, const char *name) {
    if (name[0] && name[0] != '.' && !strchr(name, '/'))
        return errand_format(work, "%s/%s/%s", home, kind, name);
    errand_fail(work, "\"%s\" is not a valid name for an extension", name);
    return NULL;
}

static const char *state_path(errand *work, const roo_package *package) {
    return errand_format(work, "%s/state.json", package->place);
}

bool roo_read_state(errand *work, roo_package *package) {
    roo_stored_state state;
    plw_str text;
    plw_error err;
    if (!roo_read_text(work, &text, state_path(work, package), ROO_LARGEST_JSON))
        return false;
    if (roo_stored_state_decode(&state, text, &work->arena, &err) != PLW_OK)
        return errand_blame(work, state_path(work, package), text, &err);
    package->enabled = state.enabled;
    package->source = state.source;
    package->granted = 0;
    for (size_t i = 0; i < state.granted.count; i++)
        package->granted |= plw_roo_permission_named(state.granted.items[i]);
    package->granted &= plw_roo_requested(&package->manifest);
    return true;
}

bool roo_write_state(errand *work, const roo_package *package) {
    plw_str names[PLW_ROO_PERMISSION_COUNT];
    roo_stored_state state = {
        .enabled = package->enabled,
        .has_source = package->source.size,
        .source = package->source,
        .granted = {names, plw_roo_name_permissions(names, package->granted)}};
    plw_str text;
    if (roo_stored_state_encode(&text, &state, &work->arena, NULL) != PLW_OK)
        return errand_fail(work, "out of memory");
    return roo_write_stored(work, state_path(work, package), text);
}

bool roo_read_installed(errand *work, roo_package *out, const char *home, const char *name) {
    const char *place = roo_place_of(work, home, "extensions", name);
    if (!place || !roo_exists(place))
        return errand_fail(work, "no extension named %s is installed", name);
    const char *code = errand_format(work, "%s/code", place);
    if (!roo_read_package(work, out, code, code))
        return false;
    out->place = place;
    return roo_read_state(work, out);
}

bool roo_read_permissions(errand *work, unsigned *permissions, const char *list) {
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        unsigned named = plw_roo_permission_named((plw_str){list, size});
        if (!named)
            return errand_fail(work,
                               "there is no permission \"%.*s\"; there are workspace:read, "
                               "workspace:write, network and secrets",
                               (int)size, list);
        *permissions |= named;
    }
    return true;
}
