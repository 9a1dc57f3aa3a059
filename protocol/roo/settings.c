/* The user's settings, and what they mean for each extension. */
#include "roo/host.h"

bool plw_roo_is_wanted(const roo_extension *extension, const roo_v1_detector *detector) {
    roo_host *host = extension->host;
    roo_driver_settings_disabled disabled = host->settings.disabled;
    if (!extension->enabled || host->core.stopped ||
        plw_roo_lists(disabled.items, disabled.count, extension->name))
        return false;
    size_t head = extension->name.size + 1;
    for (const plw_str *each = disabled.items;
         detector && each && each < disabled.items + disabled.count; each++)
        if (each->size >= head && each->data[head - 1] == '/' &&
            memcmp(each->data, extension->name.data, head - 1) == 0 &&
            plw_str_equal((plw_str){each->data + head, each->size - head}, detector->id))
            return false;
    return true;
}

static plw_members chosen_values(const roo_extension *extension) {
    const roo_driver_settings_configuration *all = &extension->host->settings.configuration;
    for (size_t i = 0; i < all->extra.count; i++)
        if (plw_str_equal(all->extra.items[i].name, extension->name))
            return all->extra.items[i].value.extra;
    return (plw_members){0};
}

roo_v1_configuration plw_roo_configuration(const roo_extension *extension) {
    plw_machine *core = &extension->host->core;
    const roo_v1_manifest_configuration *declared = &extension->manifest.configuration;
    plw_members chosen = chosen_values(extension);
    size_t count = 0;
    plw_member *members = plw_core_check(
        core, plw_arena_alloc(&core->scratch,
                              (chosen.count + declared->extra.count + 1) * sizeof *members));
    if (!members)
        return (roo_v1_configuration){0};
    for (; count < chosen.count; count++)
        members[count] = chosen.items[count];
    for (size_t i = 0; i < declared->extra.count; i++) {
        const roo_v1_manifest_configuration_member *setting = &declared->extra.items[i];
        bool is_needed = setting->value.has_default_;
        for (size_t j = 0; is_needed && j < chosen.count; j++)
            is_needed = !plw_str_equal(chosen.items[j].name, setting->name);
        if (is_needed)
            members[count++] =
                (plw_member){.name = setting->name, .value = setting->value.default_};
    }
    return (roo_v1_configuration){{members, count}};
}

void plw_roo_send_configuration(roo_extension *extension) {
    roo_v1_configuration_params params = {.configuration = plw_roo_configuration(extension)};
    plw_raw text = PLW_JSON(&extension->host->core, roo_v1_configuration_params, &params);
    extension->is_misinformed = !plw_rpc_notify(&extension->peer, "configurationChanged", text);
}

static plw_status configure(roo_host *host, const plw_roo_settings *settings, plw_error *err) {
    plw_roo_settings read;
    plw_arena arena;
    plw_raw text;
    plw_arena_init(&arena);
    plw_status status = roo_driver_settings_encode(&text, settings, &arena, err);
    if (status == PLW_OK)
        status = roo_driver_settings_decode(&read, text, &arena, err);
    plw_arena_free(status == PLW_OK ? &host->settings_arena : &arena);
    if (status != PLW_OK)
        return status;
    host->settings_arena = arena;
    host->settings = read;
    for (roo_extension *each = host->extensions; each; each = each->next) {
        if (each->state == EXTENSION_STARTING || each->state == EXTENSION_ACTIVE)
            plw_roo_send_configuration(each);
        plw_roo_reconsider(each);
    }
    return PLW_OK;
}

plw_status plw_roo_host_set_settings(roo_host *self, const plw_roo_settings *settings, plw_ms now,
                                     plw_error *err) {
    return PLW_CALL(&self->core, configure(self, settings, err));
}
