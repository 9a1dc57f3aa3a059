/* For the tests of any machine on stdio. */
#ifndef PLUGWIRE_STDIO_TESTS_FRAMES_H
#define PLUGWIRE_STDIO_TESTS_FRAMES_H

#include "script.h"

#include <stdio.h>
#include <string.h>

#define CHECK_SAYS(part) CU_ASSERT_PTR_NOT_NULL(strstr(outputs().data, part))

static inline void receive_frame(plw_link link, const char *body) {
    char head[64];
    snprintf(head, sizeof head, "Content-Length: %zu\r\n\r\n", strlen(body));
    receive(PLW_INPUT_BYTES, link, repeated(head, body, "", 1).data);
}

#endif
