#include "diff/report/report.h"
#include "diff/rules/exceptions.h"

#include <stdio.h>

static void print_comparison(const comparison *both) {
    entry_list entries = entries_of(both, true);
    const finding *standing = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const finding *found = entries.items[i].found;
        printf("%s: %s: %s [%s]\n%s\n", place_text(main_place(found)), label_of(found),
               subject_of(found), found->rule->id, details_of(entries.items[i], "  "));
        if (!standing && stands(found))
            standing = found;
    }
    printf("%s: %s\n", printable(plw_str_from(both->label)), summary_of(both));
    if (standing)
        printf("To let a finding pass, list it like this in the \"exceptions\" of --accept FILE, "
               "or have --update-accept list all:\n"
               "  %s\n",
               exception_for(standing));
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
