#include "diff/rules/exceptions.h"

#include "commands/commands.h"
#include "diff/rules/protocol.h"
#include "load/explain.h"
#include "load/notation.h"
#include "user_file.h"

#include <string.h>

static const char file_schema[] =
    "{\"type\": \"object\", \"additionalProperties\": false,"
    " \"properties\": {"
    "  \"format\": {\"const\": 1},"
    "  \"direction\": {\"enum\": [\"backward\", \"forward\", \"both\"]},"
    "  \"exceptions\": {\"type\": \"array\", \"items\": {"
    "   \"type\": \"object\", \"additionalProperties\": false,"
    "   \"required\": [\"rule\", \"subject\", \"base\", \"reason\"],"
    "   \"properties\": {"
    "    \"protocol\": {\"type\": \"string\"},"
    "    \"rule\": {\"type\": \"string\"},"
    "    \"subject\": {\"type\": \"string\"},"
    "    \"pointer\": {\"type\": \"string\", \"pattern\": \"^(/|$)\"},"
    "    \"base\": {\"type\": \"string\","
    "     \"pattern\": \"^((0|[1-9][0-9]*)([.](0|[1-9][0-9]*)){1,2}|[0-9a-f]{16})$\"},"
    "    \"reason\": {\"type\": \"string\"}}}}}}";

static bool report_violation(void *user, const plw_violation *violation) {
    error_at(user, violation->offset, "%s", violation_reason(violation));
    return true;
}

static bool lacks_reason(const plw_value *exception) {
    plw_str reason = member(exception, "reason")->text;
    return strspn(reason.data, " \t\r\n") == reason.size;
}

static void check_exception(const document *file, const plw_value *exception, bool needs_reason) {
    const plw_value *id = member(exception, "rule");
    const plw_value *reason = member(exception, "reason");
    const rule *named = rule_named(id->text);
    if (!named)
        error_at(file, id->offset, "there is no rule %s", quoted(id->text));
    else if (named->kind == KIND_NOTE)
        error_at(file, id->offset, "%s is a note, which needs no exception", quoted(id->text));
    if (needs_reason && lacks_reason(exception))
        error_at(file, reason->offset, "an exception needs a reason");
}

const document *exceptions_load(const char *path, bool needs_reasons) {
    const node *root =
        graph_built_in(PLW_STR("urn:plugwire:exceptions"), plw_str_from(file_schema));
    const document *file = document_open(root->document->library, path, PLW_STR(""));
    if (!file || !validate_value(&root->schema, &file->root, report_violation, (void *)file))
        return NULL;
    const plw_value *exceptions = member(&file->root, "exceptions");
    for (size_t i = 0; exceptions && i < exceptions->count; i++)
        check_exception(file, &exceptions->items[i], needs_reasons);
    return file->library->errors ? NULL : file;
}

/* A schema file has no version, so a digest of its content stands for one. */
static plw_str base_of(const source *old) {
    static plw_map *known;
    if (old->is_protocol)
        return old->protocol.version.text;
    pool_cache(&known);
    if (plw_map_get(known, PLW_KEY_OF(old)))
        return plw_str_from(plw_map_get(known, PLW_KEY_OF(old)));
    buffer content = {0};
    for (size_t i = 0; i < old->schemas->files.documents.count; i++)
        buffer_puts(&content, compact(&old->schemas->files.documents.items[i]->root));
    const char *digest = format("%016llx", (unsigned long long)plw_hash(buffer_str(&content)));
    pool_map_put(known, PLW_KEY_OF(old), digest);
    return plw_str_from(digest);
}

static bool is_current(const plw_value *exception, const source *old, plw_str base) {
    const plw_value *name = member(exception, "protocol");
    plw_str stated = member(exception, "base")->text;
    if (name && !(old->is_protocol && plw_str_equal(name->text, old->protocol.name.text)))
        return false;
    return old->is_protocol
               ? memchr(stated.data, '.', stated.size) && version_order(stated, base, 3) == 0
               : plw_str_equal(stated, base);
}

static bool excuse_findings(const plw_value *exception, comparison *both) {
    const plw_value *pointer = member(exception, "pointer");
    bool used = false;
    for (size_t i = 0; i < both->findings.count; i++) {
        finding *found = &both->findings.items[i];
        if (is_word(member(exception, "rule")->text, found->rule->id) &&
            plw_str_equal(member(exception, "subject")->text, found->subject) &&
            (!pointer || plw_str_equal(pointer->text, found->pointer))) {
            found->is_listed = true;
            if (!lacks_reason(exception))
                found->excuse = printable(member(exception, "reason")->text);
            used = true;
        }
    }
    return used;
}

void exceptions_apply(const document *file, comparison *all, size_t count) {
    const plw_value *exceptions = member(&file->root, "exceptions");
    for (size_t i = 0; exceptions && i < exceptions->count; i++) {
        const plw_value *exception = &exceptions->items[i];
        comparison *meant = NULL;
        bool used = false;
        for (size_t k = 0; k < count; k++) {
            if (all[k].old && is_current(exception, all[k].old, base_of(all[k].old))) {
                meant = &all[k];
                used |= excuse_findings(exception, meant);
            }
        }
        if (meant && !used && !meant->settings.only)
            add_finding(meant, "exception-unused", member(exception, "subject")->text,
                        format("the exception for %s matches no finding",
                               compact(member(exception, "rule"))))
                ->new_place = (location){file, exception->offset};
    }
}

const char *exception_for(const finding *found) {
    const source *old = found->owner->old;
    return format(
        "{%s\"base\": %s, \"rule\": \"%s\", \"subject\": %s%s, \"reason\": \"\"}",
        old->is_protocol ? format("\"protocol\": %s, ", quoted(old->protocol.name.text)) : "",
        quoted(base_of(old)), found->rule->id, quoted(found->subject),
        found->witness || found->pointer.size ? format(", \"pointer\": %s", quoted(found->pointer))
                                              : "");
}

/* The old text stays as it is, with its comments, so the new entries go to the front. */
static plw_str with_entries(const document *file, const char *entries) {
    if (!file)
        return plw_str_from(
            format("{\n  \"format\": 1,\n  \"exceptions\": [\n    %s\n  ]\n}\n", entries));
    const plw_value *exceptions = member(&file->root, "exceptions");
    const plw_value *container = exceptions ? exceptions : &file->root;
    const char *added = exceptions ? format("\n    %s%s", entries, container->count ? "," : "\n  ")
                                   : format("\n  \"exceptions\": [\n    %s\n  ]%s", entries,
                                            container->count ? "," : "\n");
    return plw_str_from(format("%.*s%s%s", (int)container->offset + 1, file->text.data, added,
                               file->text.data + container->offset + 1));
}

bool exceptions_update(const char *path, const document *file, comparison_list all) {
    buffer entries = {0};
    plw_map *written = pool_map();
    for (const comparison *both = all.items; both < all.items + all.count; both++) {
        for (size_t i = 0; i < both->findings.count; i++) {
            const finding *found = &both->findings.items[i];
            if (found->leader == found && stands(found) && !found->is_listed &&
                pool_map_add(written, plw_str_from(exception_for(found))))
                buffer_join(&entries, ",\n    ", exception_for(found));
        }
    }
    if (written->count == 0)
        return true;
    if (notation_of(path, NOTATION_JSON) == NOTATION_YAML) {
        usage_error("--update-accept writes JSON, and %s is named as YAML", path);
        return false;
    }
    /* It was read as a file of exceptions, and all its text is kept. */
    plw_user_file updated = {path, with_entries(file, buffer_text(&entries)),
                             .replaces_any = file != NULL};
    int error = plw_user_files_write(&updated, 1, NULL);
    if (error)
        usage_error("cannot write %s: %s", path, cause_of(error));
    else
        print_note("%s has %zu new %s; fill in each \"reason\"", path, written->count,
                   written->count == 1 ? "exception" : "exceptions");
    return !error;
}
