/* For a comment on a pull request. Text from a schema stands only in code, where it stays text. */
#include "diff/report/report.h"

#include <stdio.h>
#include <string.h>

/* A comment on GitHub holds 65,536 characters. The rest is room for the summaries. */
#define MOST_BYTES 55000

static const char *code_span(const char *text) {
    buffer fence = {0};
    do
        buffer_char(&fence, '`');
    while (strstr(text, buffer_text(&fence)));
    const char *padding = fence.size > 1 || !text[0] ? " " : "";
    return format("%s%s%s%s%s", fence.data, padding, text, padding, fence.data);
}

/* Each line of the block starts with a label, so none can close it. */
static const char *entry_text(report_entry shown) {
    const finding *found = shown.found;
    return format("\n- **%s** `%s`: %s in %s\n  ```text\n%s  ```\n", label_of(found),
                  found->rule->id, code_span(subject_of(found)),
                  code_span(place_text(main_place(found))), details_of(shown, "  "));
}

void print_markdown(comparison_list all) {
    size_t printed = 0;
    printf("## Protocol changes: %s\n", verdict_of(tally_of(all.items, all.count)));
    const char *overview = overview_of(all);
    const char *advice = advice_of(all);
    if (overview)
        printf("\n```text\n%s```\n", overview);
    for (const comparison *both = all.items; both < all.items + all.count; both++) {
        entry_list entries = entries_of(both, true);
        printf("\n%s: %s\n", code_span(printable(plw_str_from(both->label))), summary_of(both));
        size_t shown = 0;
        for (; shown < entries.count && printed < MOST_BYTES; shown++) {
            const char *text = entry_text(entries.items[shown]);
            printed += strlen(text);
            fputs(text, stdout);
        }
        if (shown < entries.count)
            printf("\n%zu more do not fit here; `--format text` lists them all.\n",
                   entries.count - shown);
    }
    if (advice)
        printf("\n%s\n", advice);
}
