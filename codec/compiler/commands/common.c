/* What the commands share in reading their operands and options. */
#include "commands/commands.h"

#include <stdio.h>
#include <string.h>

exit_code usage_error(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    fprintf(stderr, "plugwirec: %s\n", printable(plw_str_from(format_list(pattern, arguments))));
    va_end(arguments);
    return EXIT_USAGE;
}

void print_note(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    usage_error("note: %s", format_list(pattern, arguments));
    va_end(arguments);
}

const entry *chosen_entry(const source *input, const char *name) {
    const entry *found = source_entry(input, plw_str_from(name));
    buffer known = {0};
    for (size_t i = 0; !found && i < input->entries.count; i++)
        buffer_join(&known, ", ", printable(input->entries.items[i].name));
    if (!found)
        usage_error("%s has no type \"%s\"; it has: %s", input->main->path, name,
                    buffer_text(&known));
    return found;
}

const source *given_source(const options *given, bool takes_files) {
    if (given->operands.count == 0)
        usage_error("%s needs a SOURCE: a protocol folder or a schema file", given->command);
    else if (takes_files && given->operands.count == 1)
        usage_error("%s needs a FILE, or - for standard input", given->command);
    else if (!takes_files && given->operands.count > 1)
        usage_error("%s takes one SOURCE, but also got %s", given->command,
                    given->operands.items[1]);
    else
        return source_load(given->operands.items[0], &given->loading);
    return NULL;
}
