/* The lines of a generated tool, by cJSON's parse and print. It checks no schema. */
#include <cjson/cJSON.h>

#include <stdio.h>
#include <sys/types.h>

int main(void) {
    static char printed[1 << 20];
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0;) {
        cJSON *value = cJSON_ParseWithLength(line, (size_t)size);
        if (!value || !cJSON_PrintPreallocated(value, printed, sizeof printed, 0))
            return 1;
        fputs("{\"ok\":true,\"value\":", stdout);
        fputs(printed, stdout);
        fputs("}\n", stdout);
        cJSON_Delete(value);
    }
    return 0;
}
