#include "diff/rules/exceptions.h"

#include "diff/rules/protocol.h"
#include "load/explain.h"

#include <string.h>

static const char file_schema[] =
    "{\"type\": \"object\", \"required\": [\"exceptions\"], \"additionalProperties\": false,"
    " \"properties\": {"
    "  \"format\": {\"const\": 1},"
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

static void check_exception(const document *file, const plw_value *exception) {
    const plw_value *id = member(exception, "rule");
    const plw_value *reason = member(exception, "reason");
    const rule *named = rule_named(id->text);
    if (!named)
        error_at(file, id->offset, "there is no rule %s", quoted(id->text));
    else if (named->kind == KIND_NOTE)
        error_at(file, id->offset, "%s is a note, which needs no exception", quoted(id->text));
    if (strspn(reason->text.data, " \t\r\n") == reason->text.size)
        error_at(file, reason->offset, "an exception needs a reason");
}

const document *exceptions_load(const char *path) {
    const node *root =
        graph_built_in(PLW_STR("urn:plugwire:exceptions"), plw_str_from(file_schema));
    const document *file = document_open(root->document->library, path, PLW_STR(""));
    if (!file || !validate_value(&root->schema, &file->root, report_violation, (void *)file))
        return NULL;
    const plw_value *exceptions = member(&file->root, "exceptions");
    for (size_t i = 0; i < exceptions->count; i++)
        check_exception(file, &exceptions->items[i]);
    return file->library->errors ? NULL : file;
}

/* A schema file has no version, so a digest of its content stands for one. */
static plw_str base_of(const source *old) {
    if (old->is_protocol)
        return old->protocol.version.text;
    buffer content = {0};
    for (size_t i = 0; i < old->schemas->files.documents.count; i++)
        buffer_puts(&content, compact(&old->schemas->files.documents.items[i]->root));
    return plw_str_from(format("%016llx", (unsigned long long)plw_hash(buffer_str(&content))));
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
            found->excuse = printable(member(exception, "reason")->text);
            used = true;
        }
    }
    return used;
}

void exceptions_apply(const document *file, comparison *all, size_t count) {
    const plw_value *exceptions = member(&file->root, "exceptions");
    plw_str *bases = NEW_ARRAY(plw_str, count);
    for (size_t k = 0; k < count; k++)
        bases[k] = all[k].old ? base_of(all[k].old) : PLW_STR("");
    for (size_t i = 0; i < exceptions->count; i++) {
        const plw_value *exception = &exceptions->items[i];
        comparison *meant = NULL;
        bool used = false;
        for (size_t k = 0; k < count; k++) {
            if (all[k].old && is_current(exception, all[k].old, bases[k])) {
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

const char *exception_for(const comparison *both, const finding *found) {
    const source *old = both->old;
    return format("{%s\"base\": %s, \"rule\": \"%s\", \"subject\": %s%s, \"reason\": \"\"}",
                  old->is_protocol ? format("\"protocol\": %s, ", quoted(old->protocol.name.text))
                                   : "",
                  quoted(base_of(old)), found->rule->id, quoted(found->subject),
                  found->witness ? format(", \"pointer\": %s", quoted(found->pointer)) : "");
}
