#include "diff/report/report.h"
#include "diff/rules/exceptions.h"

#include <stdio.h>

static void print_comparison(const comparison *both) {
    entry_list entries = entries_of(both, true);
    const finding *standing = NULL;
    const char *accept = both->settings.accept;
    for (size_t i = 0; i < entries.count; i++) {
        const finding *found = entries.items[i].found;
        printf("%s: %s: %s [%s]\n%s\n", place_text(main_place(found)), label_of(found),
               subject_of(found), found->rule->id, details_of(entries.items[i], "  "));
        if (!standing && stands(found))
            standing = found;
    }
    printf("%s: %s\n", printable(plw_str_from(both->label)), summary_of(both));
    if (standing && !both->settings.updates_exceptions)
        printf(
            "To accept every finding on purpose, run this again with --update-accept, and fill in "
            "the reasons.\nTo accept only one, add an entry like this to \"exceptions\" in %s:\n"
            "  %s\n",
            accept ? printable(plw_str_from(accept)) : USUAL_EXCEPTIONS, exception_for(standing));
}

void print_text(comparison_list all) {
    const char *overview = overview_of(all);
    const char *advice = advice_of(all);
    if (overview)
        puts(overview);
    for (size_t i = 0; i < all.count; i++) {
        if (i > 0 && all.items[i - 1].findings.count + all.items[i].findings.count > 0)
            putchar('\n');
        print_comparison(&all.items[i]);
    }
    if (advice)
        puts(advice);
}
