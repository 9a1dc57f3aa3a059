/* Strings, status codes and errors: the vocabulary of every other header. */
#ifndef PLUGWIRE_BASE_H
#define PLUGWIRE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Generated code compiles only against the runtime interface that it was written for. */
#define PLW_RUNTIME_VERSION 2

#if defined(__GNUC__)
#define PLW_NODISCARD __attribute__((warn_unused_result))
#define PLW_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#else
#define PLW_NODISCARD
#define PLW_PRINTF(position)
#endif

#define PLW_COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* UTF-8 text with its size in bytes, so it may hold NUL. Decoded strings are also followed by
 * a NUL that `size` does not count. */
typedef struct plw_str {
    const char *data;
    size_t size;
} plw_str;

/* One JSON value as text, byte for byte as it was received. Not followed by a NUL. */
typedef plw_str plw_raw;

/* PLW_STR makes a plw_str of a string literal; PLW_STR_INIT is its form for static data. */
#define PLW_STR_INIT(literal)                                                                      \
    { "" literal, sizeof(literal) - 1 }
#ifdef __cplusplus
#define PLW_STR(literal) (plw_str PLW_STR_INIT(literal))
#else
#define PLW_STR(literal) ((plw_str)PLW_STR_INIT(literal))
#endif

/* It borrows the text, which must not be NULL. */
plw_str plw_str_from(const char *terminated);
bool plw_str_equal(plw_str a, plw_str b);
/* Takes the text before the first `separator`, and that separator, off *text. Without one it takes
 * all. The result borrows from the text. */
plw_str plw_take_until(plw_str *text, char separator);

/* Encoders refuse any other text. */
bool plw_utf8_valid(plw_str text);
/* The size of the well-formed sequence at `at`, which is before `end`; 0 if there is none. */
size_t plw_utf8_decode(const char *at, const char *end, uint32_t *code_point);

/* A member that the schema does not declare. */
typedef struct plw_member {
    plw_str name;
    plw_raw value;
    plw_raw spelling; /* The quoted name as received; ignored unless it spells `name`. */
} plw_member;

typedef struct plw_members {
    const plw_member *items;
    size_t count;
} plw_members;

typedef enum plw_status {
    PLW_OK = 0,
    PLW_ERR_SYNTAX = 1,     /* Not strict JSON. */
    PLW_ERR_TYPE = 2,       /* A value of the wrong JSON type. */
    PLW_ERR_MISSING = 3,    /* A required member is absent. */
    PLW_ERR_UNEXPECTED = 4, /* A member or item where the schema allows none. */
    PLW_ERR_RANGE = 5,      /* A number, length or count out of bounds. */
    PLW_ERR_VALUE = 6,      /* Not the constant, in the enum, of the pattern, or of a branch. */
    PLW_ERR_UNKNOWN = 7,    /* A message or action that the receiver does not know. */
    PLW_ERR_LIMIT = 8,      /* Too large, too deep, or a valid number too big for its C type. */
    PLW_ERR_MEMORY = 9,     /* The arena or the heap is exhausted. */
    PLW_ERR_STATE = 10      /* A call that the object cannot take now. */
} plw_status;

#define PLW_NO_OFFSET SIZE_MAX

typedef struct plw_error {
    plw_status code;    /* Stable: branch on this. */
    const char *reason; /* Static text for people. */
    size_t offset;      /* First byte of the bad token; PLW_NO_OFFSET when encoding. */
    char pointer[128];  /* RFC 6901; the nearest ancestor if it does not fit or holds NUL. */
} plw_error;

/* Fills *err, if given, for an error that has no place. It borrows `reason`, and returns `code`. */
plw_status plw_error_set(plw_error *err, plw_status code, const char *reason);

#ifdef __cplusplus
}
#endif
#endif
