#include "program/credentials.h"

#include "plugwire/base.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define HIDDEN PLW_STR("***")

static void append(char *out, size_t room, plw_str text) {
    size_t used = strlen(out);
    snprintf(out + used, room - used, "%.*s", (int)text.size, text.data);
}

/* `url` is what follows "://". Returns what follows the URL. */
static const char *append_url(char *out, size_t room, const char *url, bool is_cut_off) {
    const char *end = url + strcspn(url, BLANKS "\"");
    const char *host = url;
    /* People leave a / or a # in a password unescaped, so the last @ counts wherever it is. */
    for (const char *at = url; at < end; at++)
        host = *at == '@' ? at : host;
    if (is_cut_off && !*end)
        host = end;
    size_t shown = strcspn(host, BLANKS "\"?#");
    bool query_came_first = url + strcspn(url, "?#") < host;
    if (host != url)
        append(out, room, HIDDEN);
    if (query_came_first)
        return end;
    append(out, room, (plw_str){host, shown + (host + shown < end)});
    if (host + shown < end)
        append(out, room, HIDDEN);
    return end;
}

void plw_format_for_log(char *out, size_t room, const char *pattern, va_list rest) {
    char text[8192];
    bool is_cut_off = vsnprintf(text, sizeof text, pattern, rest) >= (int)sizeof text;
    const char *at = text;
    out[0] = '\0';
    for (const char *mark; (mark = strstr(at, "://"));) {
        append(out, room, (plw_str){at, (size_t)(mark - at) + 3});
        at = append_url(out, room, mark + 3, is_cut_off);
    }
    append(out, room, plw_str_from(at));
}
