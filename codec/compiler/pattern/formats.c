/* The formats that can be asserted: each RFC's grammar as a pattern, so that generated code needs
 * nothing new for them, and the samples can reason about them. */
#include "pattern/pattern.h"

#include "support/text.h"

#include <assert.h>

#define HEX "[0-9A-Fa-f]"
#define ESCAPE "%" HEX HEX

/* RFC 3339, with the durations of its appendix A. */
#define DATE "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])"
#define HOUR_MINUTE "([01]\\d|2[0-3]):[0-5]\\d"
#define TIME HOUR_MINUTE ":([0-5]\\d|60)(\\.\\d+)?([Zz]|[+-]" HOUR_MINUTE ")"
#define DURATION_TIME "T(\\d+H(\\d+M(\\d+S)?)?|\\d+M(\\d+S)?|\\d+S)"
#define DURATION_DATE "(\\d+Y(\\d+M(\\d+D)?)?|\\d+M(\\d+D)?|\\d+D)"
#define DURATION "P(" DURATION_DATE "(" DURATION_TIME ")?|" DURATION_TIME "|\\d+W)"

/* RFC 3986, section 3.2.2. */
#define OCTET "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
#define IPV4 OCTET "(\\." OCTET "){3}"
#define GROUP HEX "{1,4}"
#define GROUPS(count) "(" GROUP ":){" #count "}"
#define UP_TO(count) "((" GROUP ":){0," #count "}" GROUP ")?::"
#define IPV6                                                                                       \
    "((" GROUPS(6) "|::" GROUPS(5) "|" UP_TO(0) GROUPS(4) "|" UP_TO(1) GROUPS(3) "|" UP_TO(2)      \
        GROUPS(2) "|" UP_TO(3) GROUPS(1) "|" UP_TO(4) ")(" GROUP ":" GROUP "|" IPV4 ")|" UP_TO(5)  \
            GROUP "|" UP_TO(6) ")"

/* RFC 3986 and RFC 3987. WIDE and PRIVATE are the characters that an IRI has besides. */
#define PLAIN "\\w.~!$&'()*+,;=\\-"
#define UCS                                                                                        \
    "\\xA0-\\uD7FF\\uF900-\\uFDCF\\uFDF0-\\uFFEF\\u{10000}-\\u{1FFFD}\\u{20000}-\\u{2FFFD}"        \
    "\\u{30000}-\\u{3FFFD}\\u{40000}-\\u{4FFFD}\\u{50000}-\\u{5FFFD}\\u{60000}-\\u{6FFFD}"         \
    "\\u{70000}-\\u{7FFFD}\\u{80000}-\\u{8FFFD}\\u{90000}-\\u{9FFFD}\\u{A0000}-\\u{AFFFD}"         \
    "\\u{B0000}-\\u{BFFFD}\\u{C0000}-\\u{CFFFD}\\u{D0000}-\\u{DFFFD}\\u{E1000}-\\u{EFFFD}"
#define PRIVATE_USE "\\uE000-\\uF8FF\\u{F0000}-\\u{FFFFD}\\u{100000}-\\u{10FFFD}"
#define PIECE(more) "([" PLAIN more "]|" ESCAPE ")"
#define HOST(WIDE) "(\\[(" IPV6 "|[Vv]" HEX "+\\.[" PLAIN ":]+)\\]|" PIECE(WIDE) "*)"
#define PATH(WIDE) PIECE(":@/" WIDE) "*"
#define AUTHORITY(WIDE) "//(" PIECE(":" WIDE) "*@)?" HOST(WIDE) "(:\\d*)?(/" PATH(WIDE) ")?"
#define SCHEME "[A-Za-z][A-Za-z0-9+.\\-]*:"
#define LOCATION(WIDE, PRIVATE)                                                                    \
    "(" AUTHORITY(WIDE) "|(?!//)" PATH(WIDE) ")(\\?" PIECE(":@/?" WIDE PRIVATE) "*)?(#" PIECE(     \
        ":@/?" WIDE) "*)?"
#define SCHEME_OR_NONE "(" SCHEME "|(?![^/?#]*:))"

/* RFC 1123, and the mailbox of RFC 5321. */
#define LABEL "[A-Za-z0-9]([A-Za-z0-9\\-]{0,61}[A-Za-z0-9])?"
#define ATOM "[\\w!#$%&'*+/=?^`{|}~\\-]+"
#define SUBDOMAIN "[A-Za-z0-9]([A-Za-z0-9\\-]*[A-Za-z0-9])?"
#define EMAIL                                                                                      \
    "(" ATOM "(\\." ATOM ")*|\"([ !#-\\[\\]-~]|\\\\[ -~])*\")@(" SUBDOMAIN "(\\." SUBDOMAIN        \
    ")*|\\[(" IPV4 "|[Ii][Pp][Vv]6:" IPV6 ")\\])"

/* RFC 6901 and RFC 6570. */
#define POINTER "(/([^/~]|~[01])*)*"
#define VARIABLE "(\\w|" ESCAPE ")(\\.?(\\w|" ESCAPE "))*(:[1-9]\\d{0,3}|\\*)?"
#define TEMPLATE                                                                                   \
    "([!#$&-;=?-\\[\\]_a-z~" UCS PRIVATE_USE "]|" ESCAPE "|\\{[+#./;?&=,!@|]?" VARIABLE            \
    "(," VARIABLE ")*\\})*"

static const struct {
    const char *name;
    const char *grammar;
    unsigned checks;
    const char *example;
} known_formats[] = {
    {"date-time", DATE "[Tt]" TIME, PLW_FORMAT_DATE | PLW_FORMAT_TIME, "2024-02-29T12:30:00Z"},
    {"date", DATE, PLW_FORMAT_DATE, "2024-02-29"},
    {"time", TIME, PLW_FORMAT_TIME, "12:30:00Z"},
    {"duration", DURATION, 0, "P1DT2H"},
    {"uuid", HEX "{8}(-" HEX "{4}){3}-" HEX "{12}", 0, "3f2a9c1e-7b4d-4e8a-9c2f-5d6e7f801234"},
    {"ipv4", IPV4, 0, "192.0.2.1"},
    {"ipv6", IPV6, 0, "2001:db8::1"},
    {"hostname", LABEL "(\\." LABEL ")*", PLW_FORMAT_DOMAIN, "example.org"},
    {"email", EMAIL, 0, "name@example.org"},
    {"uri", SCHEME LOCATION("", ""), 0, "https://example.org/a"},
    {"uri-reference", SCHEME_OR_NONE LOCATION("", ""), 0, "../a"},
    {"iri", SCHEME LOCATION(UCS, PRIVATE_USE), 0, "https://example.org/a"},
    {"iri-reference", SCHEME_OR_NONE LOCATION(UCS, PRIVATE_USE), 0, "../a"},
    {"uri-template", TEMPLATE, 0, "https://example.org/{name}"},
    {"json-pointer", POINTER, 0, "/a/0"},
    {"relative-json-pointer", "(0|[1-9]\\d*)(#|" POINTER ")", 0, "1/a"},

    /* Outlines. */
    {"regex", "(?![*+?])([^\\\\\\[()]|\\\\[^]|\\[[^]*\\]|\\([^]*\\))*", 0, "^a+$"},
    {"idn-email", "[^]+@[^\\x00- ]+", 0, "name@example.org"},
    {"idn-hostname", "(?![.\\-])[A-Za-z0-9.\\-\\xA1-\\u{10FFFF}]+", 0, "example.org"},
};
#define OUTLINES 3

static plw_format compiled[COUNT_OF(known_formats)];

static const plw_format *format_among(plw_str name, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (!is_word(name, known_formats[i].name))
            continue;
        if (!compiled[i].name) {
            const char *problem;
            plw_str whole = plw_str_from(format("^(%s)$", known_formats[i].grammar));
            compiled[i] = (plw_format){known_formats[i].name, pattern_compile(whole, &problem),
                                       known_formats[i].checks};
            pool_own(&compiled[i], sizeof compiled[i]);
            assert(compiled[i].pattern);
        }
        return &compiled[i];
    }
    return NULL;
}

const plw_format *format_named(plw_str name) {
    return format_among(name, 0, COUNT_OF(known_formats) - OUTLINES);
}

const plw_format *format_outline(plw_str name) {
    return format_among(name, COUNT_OF(known_formats) - OUTLINES, COUNT_OF(known_formats));
}

const char *format_example(const plw_format *known) {
    return known_formats[known - compiled].example;
}
