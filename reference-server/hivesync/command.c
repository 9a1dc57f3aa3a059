/* The user's commands. A plugin's text becomes part of one argument, and no shell sees it. */
#include "desktop.h"

#include <string.h>

#define BLANKS " \t\r\n"

/* Unquotes in place. Returns where the rest starts, or NULL if a quote is left open. */
static char *take_word(char *at, plw_str *word) {
    char *out = at;
    char quote = 0;
    word->data = at;
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1]))))
            *out++ = *++at;
        else if (quote && *at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            *out++ = *at;
    }
    word->size = (size_t)(out - word->data);
    return quote ? NULL : at;
}

bool command_split(command *out, const char *text, plw_arena *arena) {
    char *at = plw_arena_copy(arena, plw_str_from(text));
    plw_str *words = plw_arena_alloc(arena, (strlen(text) / 2 + 1) * sizeof *words);
    *out = (command){words, 0};
    while (at && words && *(at += strspn(at, BLANKS)))
        at = take_word(at, &words[out->count++]);
    return at && out->count;
}

/* In one pass, so that a value which looks like a placeholder stays as it is. */
static char *fill(plw_str word, const placeholder *values, plw_arena *arena) {
    plw_bytes filled = {0};
    bool whole = true;
    while (whole && word.size) {
        const placeholder *found = values;
        while (found->name && (strlen(found->name) > word.size ||
                               memcmp(word.data, found->name, strlen(found->name)) != 0))
            found++;
        size_t taken = found->name ? strlen(found->name) : 1;
        whole = plw_bytes_add(&filled,
                              found->name ? plw_str_from(found->value) : (plw_str){word.data, 1});
        word = (plw_str){word.data + taken, word.size - taken};
    }
    char *copy = whole ? plw_arena_copy(arena, plw_bytes_str(&filled)) : NULL;
    plw_bytes_clear(&filled);
    return copy;
}

int command_start(job *owner, command wanted, const placeholder *values,
                  void (*on_end)(void *owner, int status, int signal_number)) {
    char **arguments = (char **)plw_arena_alloc(&owner->arena, (wanted.count + 1) * sizeof(char *));
    if (!arguments)
        return UV_ENOMEM;
    for (size_t i = 0; i < wanted.count; i++) {
        arguments[i] = fill(wanted.words[i], values, &owner->arena);
        if (!arguments[i])
            return UV_ENOMEM;
    }
    arguments[wanted.count] = NULL;
    return plw_child_start(&owner->child, owner->desktop->server->program.loop,
                           &(plw_child_options){.arguments = arguments,
                                                .folder = owner->project->root,
                                                .on_end = on_end,
                                                .user = owner});
}
