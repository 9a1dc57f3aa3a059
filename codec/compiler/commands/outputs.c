#include "commands/outputs.h"

#include "load/uri.h"
#include "user_file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The way from generated code to its source. It is not part of the content, which must not depend
 * on where the schemas lie. Without it, two sources of one name cannot be told apart. */
#define ORIGIN "user.plugwirec.source"
#if defined(__APPLE__)
#include <sys/xattr.h>
#define GET_ORIGIN(path, text, size) getxattr(path, ORIGIN, text, size, 0, 0)
#define SET_ORIGIN(path, text, size) setxattr(path, ORIGIN, text, size, 0, 0)
#elif defined(__linux__)
#include <sys/xattr.h>
#define GET_ORIGIN(path, text, size) getxattr(path, ORIGIN, text, size)
#define SET_ORIGIN(path, text, size) setxattr(path, ORIGIN, text, size, 0)
#else
#define GET_ORIGIN(path, text, size) ((void)(path), -1)
#define SET_ORIGIN(path, text, size) ((void)(path), (void)(text))
#endif

/* The first entries of every dictionary. */
#define DICTIONARY_START "\"true\" \"false\" \"null\" \"{}\" \"[]\" \"-0\" \"1e999\" "

/* Release 0.1.0 copied the runtime without a banner. These are the hashes of its files' words. */
static const uint32_t first_runtime[] = {
    0x43529c34, 0x2e6f39fd, 0x4c9d3db1, 0x222b7137, 0xafdfb572, 0x0c0ef9fe, 0xa53eb790, 0xefc77309,
    0x786e08ce, 0x09aa598e, 0x29a57eee, 0x040ab086, 0x0b2eafca, 0xe1bb969b, 0x2a73e581, 0xa231111c,
    0xd2ab2ce5, 0xfb073def, 0x3bca066d, 0xc1eb1e92, 0xbd3c3f2b, 0x09d9b813, 0x79725f2d, 0xec1ad217,
    0xaac25988, 0x425313bc, 0x99ca2828, 0x64e95a7d, 0x23d79a57, 0x4325c10a, 0x22d828bf, 0xdb283f34,
    0x4666a057, 0xd9b48a60, 0xcc6e1899, 0x8bb39aed, 0x956df481, 0xeccf52f3, 0x7d9e4ddc, 0x29758639,
    0x230456fb, 0xd0a911ca, 0xe23bc166, 0x7db295eb, 0xf754c77d, 0x07f3c239, 0xa2dc9155, 0xfe55c57e,
    0x7ac3b23f, 0x46d320fd, 0x7f9583bb, 0x7c670ede, 0xfb5961dd, 0x0c8dc3db, 0xf67e454b, 0x888c9406,
    0xa170c9bc, 0xf8175e50, 0x68d2b39c, 0x5342203d, 0x254e87b4};

typedef struct claim {
    const source *input;
    const output *file;
    const char *rival; /* Set if the old file was generated from another source. */
} claim;

/* Each word with a space behind it, whatever a checkout or a formatter did to the lines. */
static plw_str words_of(plw_str text) {
    buffer words = {0};
    take_prefix(&text, "\xEF\xBB\xBF");
    for (size_t at = 0; at < text.size; at++) {
        plw_str word = {text.data + at, 0};
        for (; at < text.size && (unsigned char)text.data[at] > ' ' && !strchr("*/", text.data[at]);
             at++)
            word.size++;
        buffer_add(&words, word);
        buffer_puts(&words, word.size ? " " : "");
    }
    return buffer_str(&words);
}

/* What a banner says of the source, or NULL if the text starts with none. */
static const char *subject_in(plw_str text) {
    plw_str words = words_of(text);
    const char *end = take_prefix(&words, CODE_BANNER " ") ? strstr(words.data, ". Edit ") : NULL;
    return end ? format("%.*s", (int)(end - words.data), words.data) : NULL;
}

static bool is_same_subject(const source *input, const char *old, const char *new) {
    /* A protocol's version, which is the last word, may differ. */
    if (input->is_protocol)
        return strncmp(old, new, (size_t)(strrchr(new, ' ') + 1 - new)) == 0;
    /* Release 0.1.0 named a schema without its extensions. */
    return strcmp(old, new) == 0 || is_word((plw_str){new, strcspn(new, ".")}, old);
}

static const char *real_path(const char *path) {
    char *real = realpath(path, NULL);
    const char *kept = real ? format("%s", real) : NULL;
    free(real);
    return kept;
}

/* The source that the file came from, if that is known and still there. */
static const char *origin_of(const char *path) {
    char way[PATH_MAX];
    ssize_t size = GET_ORIGIN(path, way, sizeof way);
    const char *real = size > 0 ? real_path(path) : NULL;
    return real ? real_path(
                      format("%.*s/%.*s", (int)(strrchr(real, '/') - real), real, (int)size, way))
                : NULL;
}

static void record_origin(const char *path, const source *input) {
    const char *from = real_path(path);
    const char *to = real_path(input->main->path);
    const char *way = from && to ? uri_path_between(uri_of_file(from), uri_of_file(to)) : "";
    SET_ORIGIN(path, way, strlen(way));
}

static bool is_own_code(claim *own, plw_str old) {
    const char *subject = subject_in(old);
    const char *then = subject ? origin_of(own->file->path) : NULL;
    const char *now = real_path(own->input->main->path);
    if (then && now)
        own->rival = strcmp(then, now) == 0 ? NULL : then;
    else if (subject && !is_same_subject(own->input, subject, subject_in(own->file->text)))
        own->rival = subject;
    return subject && !own->rival;
}

static bool is_runtime(plw_str words) {
    for (size_t i = 0; i < COUNT_OF(first_runtime); i++)
        if (first_runtime[i] == (uint32_t)plw_hash(words))
            return true;
    return take_prefix(&words, RUNTIME_BANNER);
}

/* A line of a type's name, which may have spaces, and a value. */
static bool is_seed(plw_str text) {
    const char *end = memchr(text.data, '\n', text.size);
    plw_value value;
    for (const char *at = text.data; end && at < end; at++)
        if (*at == ' ' &&
            decode_json(&value, (plw_str){at, (size_t)(end - at)}, pool_arena(), NULL) == PLW_OK)
            return true;
    return false;
}

/* One line, whose target is a C file. */
static bool is_rule(plw_str text) {
    const char *line = format("%.*s", SPAN(text));
    return strcspn(line, "\n") + 1 == text.size && strstr(line, ".c: ") && !strchr(line, ';');
}

static bool is_ours(const plw_user_file *file, plw_str old) {
    claim *own = (claim *)file->context;
    if (old.size == 0)
        return true;
    switch (own->file->kind) {
    case OUTPUT_CODE:
        return is_own_code(own, old);
    case OUTPUT_RUNTIME:
        return is_runtime(words_of(old));
    case OUTPUT_DICTIONARY:
        return strncmp(words_of(old).data, DICTIONARY_START, strlen(DICTIONARY_START)) == 0;
    case OUTPUT_SEED:
        return is_seed(old);
    default:
        return is_rule(old);
    }
}

static exit_code complain(const claim *failed, int error) {
    const char *path = failed->file->path;
    if (failed->rival)
        return usage_error("%s was generated from %s, so nothing is written; give this source "
                           "another name with --prefix, or delete the old files",
                           path, failed->rival);
    if (error != EEXIST)
        return usage_error("cannot write %s: %s", path, cause_of(error));
    return usage_error("%s is there and was not generated by plugwirec, so nothing is written; %s",
                       path,
                       failed->file->kind == OUTPUT_CODE
                           ? "choose another folder with -o, or another name with --prefix"
                           : "move it away, or choose another place");
}

exit_code write_outputs(const source *input, output_list files) {
    plw_user_file *planned = NEW_ARRAY(plw_user_file, files.count);
    claim *claims = NEW_ARRAY(claim, files.count);
    size_t culprit;
    for (size_t i = 0; i < files.count; i++) {
        claims[i] = (claim){input, &files.items[i], NULL};
        planned[i] = (plw_user_file){files.items[i].path, files.items[i].text,  is_ours, &claims[i],
                                     .folder_mode = 0777, .can_be_remade = true};
    }
    int error = plw_user_files_write(planned, files.count, &culprit);
    for (size_t i = 0; !error && i < files.count; i++)
        if (files.items[i].kind == OUTPUT_CODE)
            record_origin(files.items[i].path, input);
    return error ? complain(&claims[culprit], error) : EXIT_FINE;
}
