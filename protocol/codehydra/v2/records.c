#include "codehydra/v2/records.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define MOST_ENTRIES 1024
#define MOST_OF_A_WORKSPACE ((size_t)1 << 20)
#define MOST_IN_ALL ((size_t)64 << 20)

/* Its texts follow it in memory. */
typedef struct entry {
    struct entry *next;
    plw_str key;
    plw_str value;
} entry;

/* It exists while it has a config or an entry, so a plugin that only joins costs nothing. */
typedef struct record {
    struct record *prev;
    struct record *next;
    plw_str path;
    entry *config;
    entry *entries;
    size_t entry_count;
    size_t metadata_size;
} record;

static plw_str copy_to(char *place, plw_str text) {
    return (plw_str){text.size ? memcpy(place, text.data, text.size) : place, text.size};
}

static size_t size_of(const entry *counted) {
    return counted ? sizeof *counted + counted->key.size + counted->value.size : 0;
}

static entry *new_entry(plw_str key, plw_str value) {
    entry *made = malloc(sizeof *made + key.size + value.size);
    if (made)
        *made = (entry){.key = copy_to((char *)(made + 1), key),
                        .value = copy_to((char *)(made + 1) + key.size, value)};
    return made;
}

static record *find_or_add(records *self, plw_str path) {
    record *found = plw_map_get(&self->by_path, path);
    if (found)
        return found;
    record *added = malloc(sizeof *added + path.size);
    if (!added)
        return NULL;
    *added = (record){.path = copy_to((char *)(added + 1), path)};
    if (!plw_map_put(&self->by_path, added->path, added)) {
        free(added);
        return NULL;
    }
    DL_APPEND(self->all, added);
    self->size += sizeof *added + path.size;
    return added;
}

static void drop_if_empty(records *self, record *kept) {
    if (kept->config || kept->entries)
        return;
    self->size -= sizeof *kept + kept->path.size;
    plw_map_remove(&self->by_path, kept->path);
    DL_DELETE(self->all, kept);
    free(kept);
}

/* Puts a copy of `wanted`, or nothing if that is NULL, in the place of what is at *place. */
static const char *replace(records *self, entry **place, const entry *wanted) {
    entry *old = *place;
    entry *rest = old ? old->next : NULL;
    size_t size = self->size - size_of(old) + size_of(wanted);
    if (size > MOST_IN_ALL && size > self->size)
        return "the host keeps at most 64 MiB for all workspaces";
    entry *made = wanted ? new_entry(wanted->key, wanted->value) : NULL;
    if (wanted && !made)
        return "out of memory";
    if (made)
        made->next = rest;
    *place = made ? made : rest;
    self->size = size;
    free(old);
    return NULL;
}

plw_raw plw_records_config(const records *self, plw_str path) {
    const record *found = plw_map_get(&self->by_path, path);
    return found && found->config ? found->config->value : PLW_STR("");
}

const char *plw_records_set_config(records *self, plw_str path, plw_raw payload) {
    record *kept = find_or_add(self, path);
    if (!kept)
        return "out of memory";
    const char *fault = replace(self, &kept->config, &(entry){.value = payload});
    drop_if_empty(self, kept);
    return fault;
}

bool plw_records_metadata(const records *self, plw_str path, codehydra_v2_metadata *out,
                          plw_arena *arena) {
    const record *found = plw_map_get(&self->by_path, path);
    *out = (codehydra_v2_metadata){0};
    if (!found || !found->entries)
        return true;
    codehydra_v2_metadata_member *list = plw_arena_alloc(arena, found->entry_count * sizeof *list);
    for (const entry *each = found->entries; list && each; each = each->next)
        list[out->extra.count++] = (codehydra_v2_metadata_member){each->key, each->value};
    out->extra.items = list;
    return list;
}

static const char *set_entry(records *self, record *kept, plw_str key, const entry *wanted) {
    entry **place = &kept->entries;
    while (*place && !plw_str_equal((*place)->key, key))
        place = &(*place)->next;
    size_t count = kept->entry_count - (*place != NULL) + (wanted != NULL);
    size_t size = kept->metadata_size - size_of(*place) + size_of(wanted);
    if (count > MOST_ENTRIES || size > MOST_OF_A_WORKSPACE)
        return "a workspace has at most 1024 entries and 1 MiB of metadata";
    const char *fault = replace(self, place, wanted);
    if (!fault) {
        kept->entry_count = count;
        kept->metadata_size = size;
    }
    return fault;
}

const char *plw_records_set_metadata(records *self, plw_str path, plw_str key,
                                     const plw_str *value) {
    record *kept = find_or_add(self, path);
    if (!kept)
        return "out of memory";
    const char *fault =
        set_entry(self, kept, key, value ? &(entry){.key = key, .value = *value} : NULL);
    drop_if_empty(self, kept);
    return fault;
}

void plw_records_free(records *self) {
    for (record *kept = self->all, *following; kept; kept = following) {
        following = kept->next;
        for (entry *each = kept->entries, *next; each; each = next) {
            next = each->next;
            free(each);
        }
        free(kept->config);
        free(kept);
    }
    plw_map_free(&self->by_path);
}
