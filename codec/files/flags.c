#include "flags.h"

#include "nearest.h"
#include "plugwire/internal/number.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

void plw_flags_add(plw_flags *flags, const plw_flag *table) {
    for (; table && table->name; table++) {
        if (flags->count == PLW_MOST_FLAGS)
            abort();
        flags->known[flags->count++] = *table;
    }
}

/* `word` is the one in which getopt_long has answered `result`. */
static bool store(plw_flags *flags, const char *word, int result) {
    plw_nearest nearest = {.typed = {word, strcspn(word, "=")}};
    const plw_flag *flag = NULL;
    for (size_t i = 0; i < flags->count && !flag; i++) {
        plw_str name = plw_str_from(flags->known[i].name);
        plw_nearest_offer(&nearest, name);
        if (plw_str_equal(name, nearest.typed) || (name.size == 2 && name.data[1] == result))
            flag = &flags->known[i];
    }
    size_t used = 0;
    while (flag && flag->most > 1 && used < flag->most && flag->values[used])
        used++;
    if (!flag)
        snprintf(flags->problem, sizeof flags->problem, "there is no option %.*s%s",
                 (int)(nearest.typed.size < 99 ? nearest.typed.size : 99), word,
                 nearest.hint[0] ? nearest.hint : "; see --help");
    else if (result == ':' || result == '?')
        snprintf(flags->problem, sizeof flags->problem, "%s %s", flag->name,
                 flag->most ? "needs a value" : "takes no value");
    else if (used > 0 && used == flag->most)
        snprintf(flags->problem, sizeof flags->problem, "%s is given more than %zu times",
                 flag->name, flag->most);
    else /* To getopt_long, the = of -s=VALUE is a part of the value. */
        flag->values[used] =
            !flag->most ? flag->name : optarg + (optarg == word + 2 && word[2] == '=');
    return !flags->problem[0];
}

char **plw_flags_read(plw_flags *flags, char **words) {
    struct option names[PLW_MOST_FLAGS + 1] = {{0}};
    char letters[2 * PLW_MOST_FLAGS + 3] = "+:";
    for (size_t i = 0, named = 0, size = 2; i < flags->count; i++) {
        const plw_flag *flag = &flags->known[i];
        if (flag->name[1] == '-') {
            names[named++] = (struct option){flag->name + 2, flag->most > 0, NULL, 0};
        } else {
            letters[size++] = flag->name[1];
            if (flag->most)
                letters[size++] = ':';
        }
    }
    int count = 0;
    while (words[count])
        count++;
    optind = 0; /* Starts afresh. */
    for (int at = 1;; at = optind) {
        int result = getopt_long(count, words, letters, names, NULL);
        if (result == -1)
            return words + at;
        if (!store(flags, words[at], result))
            return NULL;
    }
}

bool plw_read_count(const char *text, uint64_t least, uint64_t most, uint64_t *value) {
    return text[0] && !text[strspn(text, "0123456789")] &&
           plw_number_to_uint(plw_str_from(text), value) && *value >= least && *value <= most;
}
