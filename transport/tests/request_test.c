#include "check.h"

#include "net/local_only.h"
#include "net/request.h"

#include <stdio.h>

static void only_loopback_names_are_local(void) {
    static const char *const local[] = {"localhost", "LocalHost:80", "127.0.0.1:65535",
                                        "127.9.8.7", "[::1]",        "[::1]:1"};
    static const char *const foreign[] = {"",
                                          "example.org",
                                          "localhost.example.org",
                                          "127.0.0.1.example.org",
                                          "127.0.0.256",
                                          "127.0.0",
                                          "127.0.0.1.",
                                          "0.0.0.0",
                                          "[::2]",
                                          "localhost::",
                                          "localhost:80@example.org",
                                          "::1"};
    for (size_t i = 0; i < COUNT(local); i++)
        CU_ASSERT(plw_is_loopback_host(plw_str_from(local[i])));
    for (size_t i = 0; i < COUNT(foreign); i++)
        CU_ASSERT_FALSE(plw_is_loopback_host(plw_str_from(foreign[i])));
}

static void only_the_hosts_own_port_is_its_origin(void) {
    static const char *const own[] = {"http://localhost:7", "ws://127.0.0.1:7", "HTTP://[::1]:7"};
    static const char *const foreign[] = {"",
                                          "null",
                                          "localhost:7",
                                          "file://localhost:7",
                                          "http://",
                                          "http://localhost",
                                          "http://localhost:77",
                                          "http://127.0.0.2:7",
                                          "http://localhost:7/x",
                                          "http://localhost.example:7"};
    for (size_t i = 0; i < COUNT(own); i++)
        CU_ASSERT(plw_is_own_origin(plw_str_from(own[i]), PLW_STR("localhost:7")));
    for (size_t i = 0; i < COUNT(foreign); i++)
        CU_ASSERT_FALSE(plw_is_own_origin(plw_str_from(foreign[i]), PLW_STR("localhost:7")));
}

static void every_cut_gives_the_same_request(void) {
    plw_str text = PLW_STR("POST http://localhost:1/a//../b%20?c HTTP/1.1\r\nHOST: localhost "
                           "\r\nX-Empty:\r\nTransfer-Encoding: chunked\r\n\r\n"
                           "2\r\nab\r\n1\r\nc\r\n0\r\nOrigin: trailer\r\n\r\nGET /next");
    for (size_t cut = 0; cut < text.size - 9; cut++) {
        plw_request request;
        plw_header headers[PLW_MAX_HEADERS];
        plw_str first = {text.data, cut};
        plw_str second = {text.data + cut, text.size - cut};
        plw_request_init(&request, 3, NULL);
        CU_ASSERT_EQUAL(plw_request_feed(&request, &first), REQUEST_PARTIAL);
        CU_ASSERT_EQUAL(plw_request_feed(&request, &second), REQUEST_COMPLETE);
        plw_input input = plw_request_input(&request, headers);
        CHECK_TEXT(input.target, "/a//../b%20?c");
        CHECK_TEXT(input.data, "abc");
        CHECK_TEXT(second, "GET /next");
        CU_ASSERT_EQUAL(input.header_count, 3);
        CHECK_TEXT(plw_field(plw_message_fields(&request.message), "host"), "localhost");
        CHECK_TEXT(plw_field(plw_message_fields(&request.message), "transfer-encoding"), "chunked");
        plw_request_clear(&request);
    }
}

static unsigned status_of(const char *headers) {
    static char text[1 << 17];
    plw_request request;
    snprintf(text, sizeof text, "GET / HTTP/1.1\r\n%s", headers);
    plw_str input = plw_str_from(text);
    plw_request_init(&request, 3, NULL);
    unsigned status =
        plw_request_feed(&request, &input) == REQUEST_COMPLETE ? 200 : request.message.status;
    plw_request_clear(&request);
    return status;
}

static unsigned status_of_head(int size) {
    static char headers[1 << 17];
    snprintf(headers, sizeof headers, "Host: localhost\r\nX: %*s\r\n\r\n", size - 40, "x");
    return status_of(headers);
}

static void refusals_are_specific(void) {
    CU_ASSERT_EQUAL(status_of("\r\n"), 400);
    CU_ASSERT_EQUAL(status_of("Host: localhost\r\nBad Header\r\n\r\n"), 400);
    CU_ASSERT_EQUAL(status_of("Host: localhost\r\nHost: example.org\r\n\r\n"), 400);
    CU_ASSERT_EQUAL(status_of("Host: localhost\r\nOrigin:\r\n\r\n"), 403);
    CU_ASSERT_EQUAL(status_of("Host: localhost\r\nContent-Length: 4\r\n\r\n"), 413);
    CU_ASSERT_EQUAL(status_of("Host: localhost\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nabcd"),
                    413);
    CU_ASSERT_EQUAL(
        status_of("Host: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"), 426);
    CU_ASSERT_EQUAL(status_of("Host: localhost\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n"),
                    200);
    CU_ASSERT_EQUAL(status_of(repeated("A: b\r\n", "Host: localhost\r\n\r\n", "", 127).data), 200);
    CU_ASSERT_EQUAL(status_of(repeated("A: b\r\n", "Host: localhost\r\n\r\n", "", 128).data), 431);
    CU_ASSERT_EQUAL(status_of_head(65536), 200);
    CU_ASSERT_EQUAL(status_of_head(65537), 431);
}

CU_TestInfo tests[] = {
    TEST(only_loopback_names_are_local), TEST(only_the_hosts_own_port_is_its_origin),
    TEST(every_cut_gives_the_same_request), TEST(refusals_are_specific), CU_TEST_INFO_NULL};
