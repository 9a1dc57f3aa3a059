/* Stands in for libFuzzer in the ordinary tests, under any compiler: it runs the given files, and
 * then mutants of them. With no coverage to steer it, a seed gives the same run everywhere.
 *
 * usage: TARGET [-runs=N] [-seed=N] [-exact_artifact_path=FILE] FILE...
 */
#include "plugwire/internal/fuzzing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_MUTANT 8192
#define MUTANTS_IN_A_ROW 6

/* A target may have neither. */
#pragma weak LLVMFuzzerCustomMutator
#pragma weak LLVMFuzzerCustomCrossOver

static plw_fuzz_draft dice;

static size_t below(size_t bound) {
    return plw_fuzz_below(&dice, bound);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity) {
    size_t place = below(size);
    size_t kind = size ? below(4) : 0;
    uint8_t byte = size && below(2) ? data[below(size)] : (uint8_t)below(256);
    if (kind == 0 && size < capacity) {
        memmove(data + place + 1, data + place, size++ - place);
        data[place] = byte;
    } else if (kind == 1) {
        memmove(data + place, data + place + 1, --size - place);
    } else if (size) {
        data[place] = byte;
    }
    return size;
}

static plw_str read_file(const char *path) {
    static char content[1 << 20];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(content, 1, sizeof content, file) : 0;
    if (!file || !feof(file)) {
        fprintf(stderr, "%s: it cannot be read, or is larger than 1 MiB\n", path);
        exit(2);
    }
    fclose(file);
    return plw_fuzz_copy((plw_str){content, size});
}

/* `artifact` always holds the input that is running, since a crash leaves no time to save it. */
static void run(plw_str input, const char *artifact) {
    FILE *file = artifact ? fopen(artifact, "wb") : NULL;
    if (file) {
        fwrite(input.data, 1, input.size, file);
        fclose(file);
    }
    plw_str copy = plw_fuzz_copy(input);
    LLVMFuzzerTestOneInput((const uint8_t *)copy.data, copy.size);
    plw_fuzz_release(copy);
}

static size_t begin_row(uint8_t *mutant, const plw_str *inputs, size_t count) {
    plw_str first = inputs[below(count)];
    plw_str second = inputs[below(count)];
    if (LLVMFuzzerCustomCrossOver && below(4) == 0)
        return LLVMFuzzerCustomCrossOver((const uint8_t *)first.data, first.size,
                                         (const uint8_t *)second.data, second.size, mutant,
                                         LONGEST_MUTANT, (unsigned)below(UINT32_MAX));
    size_t size = first.size < LONGEST_MUTANT ? first.size : LONGEST_MUTANT;
    memcpy(mutant, first.data, size);
    return size;
}

static const char *value_of(const char *argument, const char *flag) {
    return strncmp(argument, flag, strlen(flag)) == 0 ? argument + strlen(flag) : NULL;
}

int main(int count, char **arguments) {
    static uint8_t mutant[LONGEST_MUTANT];
    plw_str *inputs = calloc((size_t)count, sizeof *inputs);
    size_t input_count = 0;
    size_t runs = 0;
    const char *artifact = NULL;
    PLW_REQUIRE(inputs, "the harness has memory", PLW_STR(""));
    for (int i = 1; i < count; i++) {
        const char *value;
        if ((value = value_of(arguments[i], "-runs=")))
            runs = strtoul(value, NULL, 10);
        else if ((value = value_of(arguments[i], "-seed=")))
            dice.random = strtoul(value, NULL, 10);
        else if ((value = value_of(arguments[i], "-exact_artifact_path=")))
            artifact = value;
        else
            run(inputs[input_count++] = read_file(arguments[i]), artifact);
    }
    size_t done = 0;
    for (size_t size = 0; done < runs && input_count; done++) {
        if (done % MUTANTS_IN_A_ROW == 0)
            size = begin_row(mutant, inputs, input_count);
        size = LLVMFuzzerCustomMutator ? LLVMFuzzerCustomMutator(mutant, size, sizeof mutant,
                                                                 (unsigned)below(UINT32_MAX))
                                       : LLVMFuzzerMutate(mutant, size, sizeof mutant);
        run((plw_str){(const char *)mutant, size}, artifact);
    }
    printf("%zu files and %zu mutants\n", input_count, done);
    while (input_count)
        plw_fuzz_release(inputs[--input_count]);
    free(inputs);
    return 0;
}
