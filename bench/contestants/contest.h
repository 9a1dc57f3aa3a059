/* What each native contestant's library exports. bench/native.py has the same types. */
#ifndef PLUGWIRE_BENCH_CONTEST_H
#define PLUGWIRE_BENCH_CONTEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeros behind each line, for the peers that need them. */
#define LINE_PADDING 64

typedef struct text {
    const char *data; /* NULL if absent. */
    size_t size;
} text;

typedef struct line {
    text json;
    size_t type; /* Its place among the schema's types. */
} line;

typedef struct change {
    text file;
    uint64_t start;
    uint64_t end;
    text replacement;
} change;

typedef enum message_type {
    PING,
    REQUEST_PREVIEW,
    PREVIEW_READY,
    DESKTOP_STATUS,
    ERROR,
    APPLY_REFACTOR,
    DOCUMENT,
    TYPE_COUNT
} message_type;

/* Any message of messages.json. Only the members of its type mean anything. */
typedef struct message {
    message_type type;
    int code;
    bool connected;
    uint64_t time;
    text request_id, project_id, file_path, context, preview_token, version, reason, details, body;
    const change *changes;
    size_t change_count;
} message;

typedef void show_message(const message *decoded);
typedef void show_text(const char *data, size_t size);

#ifdef __cplusplus
#define EXPORT extern "C" __attribute__((visibility("default")))
#else
#define EXPORT __attribute__((visibility("default")))
#endif

/* Each returns how many it took, and hands each result to `show` unless that is NULL. */
EXPORT size_t decode_all(const line *lines, size_t count, show_message *show);
EXPORT size_t encode_all(show_text *show);
/* For any schema. The peers only parse. */
EXPORT size_t parse_all(const line *lines, size_t count, show_text *show);

/* Makes the values for encode_all, in the form that the contestant writes fastest. */
EXPORT void prepare(const message *messages, const line *lines, size_t count);
EXPORT const char *version(void);

#endif
