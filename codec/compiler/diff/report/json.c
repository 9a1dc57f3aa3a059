#include "diff/report/report.h"

#include <stdio.h>

#define REPORT_FORMAT 1

static void print_json_member(const char *name, const char *json) {
    if (json)
        printf(",\"%s\":%s", name, json);
}

static void print_text_member(const char *name, const char *text) {
    print_json_member(name, text ? quoted(plw_str_from(text)) : NULL);
}

static void print_place(const char *prefix, shown_place at) {
    printf(",\"%sfile\":%s,\"%sline\":%zu,\"%scolumn\":%zu", prefix, quoted(plw_str_from(at.path)),
           prefix, at.line, prefix, at.column);
}

static unsigned direction_of(const finding *found) {
    return !found->owner->old->is_protocol ? found->orders : found->old_sends ? BACKWARD : FORWARD;
}

static void print_ways(const finding *found) {
    fputs(",\"reaches\":[", stdout);
    for (size_t i = 0; i < found->ways.count; i++) {
        const finding *way = found->ways.items[i];
        printf("%s{\"subject\":%s", i ? "," : "", quoted(way->subject));
        print_json_member("pointer",
                          way->witness || way->pointer.size ? quoted(way->pointer) : NULL);
        print_text_member("source", way->owner->label);
        putchar('}');
    }
    putchar(']');
}

static void print_finding(const comparison *both, const finding *found) {
    printf("{\"kind\":\"%s\",\"rule\":\"%s\"", kind_names[found->rule->kind], found->rule->id);
    print_text_member("source", both->label);
    print_json_member("subject", quoted(found->subject));
    print_json_member("pointer",
                      found->witness || found->pointer.size ? quoted(found->pointer) : NULL);
    print_text_member("reason", found->reason);
    print_place("", main_place(found));
    if (found->old_place.file)
        print_place("old_", show_place(found->old_place));
    print_text_member("breaks", found->rule->kind < KIND_UNDECIDED ? who_breaks(found) : NULL);
    print_text_member("sender", found->sender);
    print_text_member("receiver", found->receiver);
    print_text_member("direction", found->sender ? direction_name(direction_of(found)) : NULL);
    print_json_member("witness", found->witness);
    print_text_member("transcript", found->transcript);
    print_json_member("old", found->old_value);
    print_json_member("new", found->new_value);
    print_text_member("safe_upgrade", found->safe_order ? order_name(found->safe_order) : NULL);
    print_text_member("accepted", found->excuse);
    print_ways(found);
    print_text_member("hint", hint_of(found));
    putchar('}');
}

static void print_version(const char *name, const source *input) {
    print_json_member(name,
                      input && input->is_protocol ? quoted(input->protocol.version.text) : NULL);
}

static void print_outcome(tally counted) {
    printf("\"verdict\":\"%s\",\"passes\":%s", verdict_of(counted),
           counted.standing_breaks + counted.standing_doubts ? "false" : "true");
}

static void print_source(const comparison *both) {
    bool has_order = both->old && both->new && both->new->is_protocol;
    putchar('{');
    print_outcome(tally_of(both, 1));
    print_text_member("source", both->label);
    print_version("old_version", both->old);
    print_version("new_version", both->new);
    print_text_member("upgrade", has_order ? order_name(both->settings.orders) : NULL);
    name_list skipped = uncompared_of(both);
    for (size_t i = 0; i < skipped.count; i++)
        printf("%s%s%s", i ? "" : ",\"not_compared\":[", quoted(skipped.items[i]),
               i + 1 < skipped.count ? "," : "]");
    if (both->safe_order)
        print_text_member(has_order ? "safe_upgrade" : "safe_direction",
                          (has_order ? order_name : direction_name)(both->safe_order));
    putchar('}');
}

void print_json(comparison_list all) {
    const char *separator = "";
    printf("{\"format\":%d,", REPORT_FORMAT);
    print_outcome(tally_of(all.items, all.count));
    fputs(",\"findings\":[", stdout);
    for (size_t i = 0; i < all.count; i++) {
        for (size_t k = 0; k < all.items[i].findings.count; k++) {
            if (all.items[i].findings.items[k].leader != &all.items[i].findings.items[k])
                continue;
            fputs(separator, stdout);
            print_finding(&all.items[i], &all.items[i].findings.items[k]);
            separator = ",";
        }
    }
    fputs("],\"sources\":[", stdout);
    for (size_t i = 0; i < all.count; i++) {
        fputs(i ? "," : "", stdout);
        print_source(&all.items[i]);
    }
    puts("]}");
}
