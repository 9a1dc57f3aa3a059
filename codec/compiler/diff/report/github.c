/* Workflow commands of GitHub Actions, which become annotations on a pull request. */
#include "diff/report/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *escaped(const char *text, const char *special) {
    buffer out = {0};
    for (; *text; text++) {
        if (strchr(special, *text))
            buffer_puts(&out, format("%%%02X", (unsigned)*text));
        else
            buffer_char(&out, *text);
    }
    return buffer_text(&out);
}

static const char *as_message(const char *text) {
    return escaped(text, "%\r\n");
}

static const char *as_property(const char *text) {
    return escaped(text, "%\r\n:,");
}

/* GitHub finds a file only by its plain path from the top of the checkout. */
static const char *checkout_path(shown_place at) {
    const char *workspace = getenv("GITHUB_WORKSPACE");
    char *top = realpath(workspace ? workspace : ".", NULL);
    char *real = at.revision ? NULL : realpath(at.path, NULL);
    plw_str rest = plw_str_from(real ? real : "");
    const char *path = top && take_prefix(&rest, format("%s/", top)) ? printable(rest) : at.path;
    free(top);
    free(real);
    return path;
}

static void print_entry(report_entry shown) {
    const finding *found = shown.found;
    shown_place at = main_place(found);
    const char *details = details_of(shown, "");
    const char *level = stands(found)                                     ? "error"
                        : found->excuse || found->rule->kind == KIND_NOTE ? "notice"
                                                                          : "warning";
    printf("::%s file=%s,line=%zu,col=%zu,title=%s::%s\n", level, as_property(checkout_path(at)),
           at.line, at.column,
           as_property(format("%s: %s [%s]", label_of(found), subject_of(found), found->rule->id)),
           as_message(format("%.*s", (int)strlen(details) - 1, details)));
}

void print_github(comparison_list all) {
    for (const comparison *both = all.items; both < all.items + all.count; both++) {
        entry_list entries = entries_of(both, false);
        for (size_t i = 0; i < entries.count; i++)
            print_entry(entries.items[i]);
        printf("plugwirec: %s: %s\n", printable(plw_str_from(both->label)), summary_of(both));
    }
    if (advice_of(all))
        puts(advice_of(all));
}
