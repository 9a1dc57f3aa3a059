/* The patch engine on a real folder, against a model that edits a text unit by unit. An input has
 * the lines `texts` and `change` of edits.json. */
#include "patch/patch.h"
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/text.h"
#include "support/bytes.h"
#include "support/scratch.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT "above/project"
#define MOST_CHANGES 8
#define MARK "\xEF\xBB\xBF"

extern const plw_fuzz_codec plw_fuzz_codec_of_edits;

enum {
    FIRST,
    SECOND,
    NOT_UTF_8,
    READ_ONLY,
    OUTSIDE,
    FILE_COUNT
};
static const char *const files[FILE_COUNT] = {ROOT "/a", ROOT "/sub/b", ROOT "/latin",
                                              ROOT "/locked", "above/outside"};
/* Three files, the folder, two links, and "." and "..". */
#define ROOT_ENTRIES 8
#define SUB_ENTRIES 3

typedef struct plan {
    plw_str texts[FILE_COUNT];
    hivesync_v1_change changes[MOST_CHANGES];
    size_t targets[MOST_CHANGES]; /* FILE_COUNT where the name leads to none of the files. */
    size_t count;
} plan;

static void prepare_folder(const plan *wanted) {
    if (mkdir(scratch_path("above"), 0700) != 0)
        return;
    bool made = mkdir(scratch_path(ROOT), 0700) == 0 &&
                mkdir(scratch_path(ROOT "/sub"), 0700) == 0 &&
                symlink("sub/b", scratch_path(ROOT "/link")) == 0 &&
                symlink("../outside", scratch_path(ROOT "/out")) == 0;
    for (size_t i = 0; made && i < FILE_COUNT; i++)
        scratch_write(files[i], wanted->texts[i]);
    PLW_REQUIRE(made && chmod(scratch_path(files[READ_ONLY]), 0444) == 0,
                "the harness can use its scratch folder", PLW_STR(""));
}

static bool holds(plw_str text, const char *part, size_t from) {
    for (size_t i = from; i + strlen(part) <= text.size; i++)
        if (memcmp(text.data + i, part, strlen(part)) == 0)
            return true;
    return false;
}

/* Not even a faulty engine may get out of the scratch folder. So an absolute name starts at
 * `above`, and no name climbs twice. */
static bool confine(plw_str *name, plw_arena *arena) {
    size_t first = 0;
    while (first < name->size && !holds((plw_str){name->data, first}, "..", 0))
        first++;
    if (holds(*name, "..", first))
        return false;
    if (!name->size || name->data[0] != '/')
        return true;
    const char *above = scratch_path("above");
    size_t size = strlen(above) + name->size;
    plw_fuzz_draft whole = {.data = plw_arena_alloc(arena, size + 1), .capacity = size + 1};
    plw_fuzz_put(&whole, plw_str_from(above));
    plw_fuzz_put(&whole, (plw_str){name->data, name->size + 1});
    *name = (plw_str){whole.data, size};
    return true;
}

/* The kernel says which file a name leads to. */
static size_t target_of(plw_str name) {
    char path[8192];
    struct stat named;
    struct stat known;
    snprintf(path, sizeof path, "%s%s", name.data[0] == '/' ? "" : scratch_path(ROOT "/"),
             name.data);
    if (strlen(name.data) != name.size || stat(path, &named) != 0)
        return FILE_COUNT;
    size_t index = 0;
    while (index < FILE_COUNT &&
           !(stat(scratch_path(files[index]), &known) == 0 && known.st_ino == named.st_ino))
        index++;
    return index;
}

static void read_plan(plan *out, plw_str input, plw_arena *arena) {
    *out = (plan){.texts = {PLW_STR(""), PLW_STR(""), PLW_STR("caf\xE9"), PLW_STR("locked"),
                            PLW_STR("outside")}};
    while (input.size) {
        plw_str line = plw_take_until(&input, '\n');
        hivesync_v1_change *next = &out->changes[out->count];
        plw_value texts;
        if (plw_fuzz_take_word(&line, PLW_STR("texts")) &&
            plw_value_decode(&texts, line, arena, NULL) == PLW_OK && texts.count == 2)
            for (size_t i = 0; i < 2; i++)
                out->texts[i] = texts.items[i].text.size ? texts.items[i].text : PLW_STR("");
        else if (out->count < MOST_CHANGES && plw_fuzz_take_word(&line, PLW_STR("change")) &&
                 hivesync_v1_change_decode(next, line, arena, NULL) == PLW_OK &&
                 confine(&next->file, arena))
            out->count++;
    }
}

static void add(plw_bytes *out, plw_str text) {
    PLW_REQUIRE(plw_bytes_add(out, text), "the harness has memory", text);
}

/* Adds what is put in at `unit`: insertions first, in their order. Counts the ends of spans that
 * lie there, and returns whether a span covers the unit. */
static bool visit(const plan *wanted, size_t file, uint64_t unit, plw_bytes *out, size_t *ends) {
    bool is_covered = false;
    for (size_t turn = 0; turn < 2 * wanted->count; turn++) {
        const hivesync_v1_change *change = &wanted->changes[turn % wanted->count];
        bool is_span = change->range.end > change->range.start;
        if (wanted->targets[turn % wanted->count] != file || is_span != (turn >= wanted->count))
            continue;
        *ends += (size_t)(change->range.start == unit) + (change->range.end == unit);
        is_covered |= change->range.start <= unit && unit < change->range.end;
        if (change->range.start == unit)
            add(out, change->replacement);
    }
    return is_covered;
}

/* Returns how many starts and ends of spans lie between two of the file's characters. */
static size_t model_edit(const plan *wanted, size_t file, plw_bytes *out) {
    plw_str text = wanted->texts[file];
    size_t at = text.size >= 3 && memcmp(text.data, MARK, 3) == 0 ? 3 : 0;
    size_t ends = 0;
    add(out, (plw_str){text.data, at});
    for (uint64_t unit = 0;;) {
        bool is_covered = visit(wanted, file, unit, out, &ends);
        if (at == text.size)
            return ends;
        uint32_t character;
        size_t size = plw_utf8_decode(text.data + at, text.data + text.size, &character);
        if (!is_covered)
            add(out, (plw_str){text.data + at, size});
        at += size;
        unit += size == 4 ? 2 : 1;
    }
}

static bool model_allows(const plan *wanted, plw_bytes after[2]) {
    bool allowed =
        model_edit(wanted, FIRST, &after[FIRST]) + model_edit(wanted, SECOND, &after[SECOND]) ==
        2 * wanted->count;
    for (size_t i = 0; i < wanted->count; i++) {
        const hivesync_v1_change *one = &wanted->changes[i];
        allowed &= one->range.start <= one->range.end;
        for (size_t k = 0; k < i; k++)
            allowed &= wanted->targets[i] != wanted->targets[k] ||
                       one->range.start >= wanted->changes[k].range.end ||
                       wanted->changes[k].range.start >= one->range.end;
    }
    return allowed;
}

static size_t count_entries(const char *name) {
    size_t count = 0;
    DIR *folder = opendir(scratch_path(name));
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void check_plan(plan *wanted, plw_str input) {
    plw_bytes after[2] = {{0}};
    prepare_folder(wanted);
    scratch_write(files[FIRST], wanted->texts[FIRST]);
    scratch_write(files[SECOND], wanted->texts[SECOND]);
    for (size_t i = 0; i < wanted->count; i++)
        wanted->targets[i] = target_of(wanted->changes[i].file);
    bool allowed = model_allows(wanted, after);

    patch_result result = patch_apply(scratch_path(ROOT), wanted->changes, wanted->count);
    PLW_REQUIRE(result.outcome == (allowed ? PATCH_APPLIED : PATCH_REFUSED),
                "the engine applies exactly what the model allows", input);
    PLW_REQUIRE(allowed || (result.reason[0] && result.culprit < wanted->count),
                "a refusal has a reason and a culprit", input);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        plw_str found = scratch_read(files[i]);
        PLW_REQUIRE(plw_str_equal(found, allowed && i <= SECOND ? plw_bytes_str(&after[i])
                                                                : wanted->texts[i]),
                    "every file is as the model says", input);
        plw_fuzz_release(found);
    }
    PLW_REQUIRE(count_entries(ROOT) == ROOT_ENTRIES && count_entries(ROOT "/sub") == SUB_ENTRIES,
                "the engine leaves no file of its own", input);
    free(result.firsts);
    plw_bytes_clear(&after[FIRST]);
    plw_bytes_clear(&after[SECOND]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plw_str input = PLW_FUZZ_INPUT(data, size);
    plw_arena arena;
    plan wanted;
    plw_arena_init(&arena);
    read_plan(&wanted, input, &arena);
    if (wanted.count)
        check_plan(&wanted, input);
    plw_arena_free(&arena);
    return 0;
}

PLW_FUZZ_MUTATOR(MOST_CHANGES + 1, &plw_fuzz_codec_of_edits)
