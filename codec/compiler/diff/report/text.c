#include "diff/report/report.h"
#include "diff/rules/exceptions.h"

#include <stdio.h>

static void print_comparison(const comparison *both) {
    entry_list entries = entries_of(both, reads_alike);
    const finding *standing = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const finding *found = entries.items[i].found;
        printf("%s: %s: %s [%s]\n%s\n", place_text(main_place(found)), label_of(found),
               subject_of(found), found->rule->id, details_of(entries.items[i], "  "));
        if (!standing && stands(both, found))
            standing = found;
    }
    printf("%s: %s\n", printable(plw_str_from(both->label)), summary_of(both));
    if (standing)
        printf("To let a finding pass, list it like this in the \"exceptions\" of --accept FILE:\n"
               "  %s\n",
               exception_for(both, standing));
}

void print_text(comparison_list all) {
    for (size_t i = 0; i < all.count; i++) {
        if (i > 0 && all.items[i - 1].findings.count + all.items[i].findings.count > 0)
            putchar('\n');
        print_comparison(&all.items[i]);
    }
}
