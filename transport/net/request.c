#include "net/request.h"

#include "net/connection.h"
#include "net/local_only.h"

#include <string.h>

#define WEBSOCKET_KEY_SIZE 24

static int refuse(plw_request *request, unsigned status, const char *reason) {
    request->state = REQUEST_REFUSED;
    request->refusal_status = status;
    request->refusal = reason;
    return -1;
}

static int collect(plw_request *request, plw_bytes *into, plw_str text) {
    return plw_bytes_add(into, text) ? 0 : refuse(request, 503, "The host is out of memory.");
}

/* Trailers are no part of the head, and nobody reads them. */
static int on_head_text(llhttp_t *parser, const char *at, size_t size) {
    plw_request *request = parser->data;
    return request->in_body ? 0 : collect(request, &request->head, (plw_str){at, size});
}

static int on_head_text_end(llhttp_t *parser) {
    return on_head_text(parser, "", 1);
}

static int on_name(llhttp_t *parser, const char *at, size_t size) {
    plw_request *request = parser->data;
    size_t start = request->head.size;
    int result = on_head_text(parser, at, size);
    for (size_t i = start; i < request->head.size; i++)
        if (request->head.data[i] >= 'A' && request->head.data[i] <= 'Z')
            request->head.data[i] += 'a' - 'A';
    return result;
}

static int on_value_end(llhttp_t *parser) {
    plw_request *request = parser->data;
    if (!request->in_body && ++request->header_count > PLW_MAX_HEADERS)
        return refuse(request, 431, "The request has more than 128 headers.");
    return on_head_text_end(parser);
}

static plw_str take_text(plw_str *rest) {
    const char *end = memchr(rest->data, '\0', rest->size);
    plw_str text = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = text.size + (end != NULL);
    *rest = (plw_str){rest->data + taken, rest->size - taken};
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

/* HTTP/1.1 lets a client spell out the whole URL. */
static plw_str without_authority(plw_str target) {
    size_t scheme = sizeof "http://" - 1;
    if (target.size < scheme || !plw_equal_ignoring_case((plw_str){target.data, scheme}, "http://"))
        return target;
    const char *path = memchr(target.data + scheme, '/', target.size - scheme);
    return path ? (plw_str){path, (size_t)(target.data + target.size - path)} : PLW_STR("/");
}

plw_input plw_request_input(const plw_request *request, plw_header headers[PLW_MAX_HEADERS]) {
    plw_str rest = plw_bytes_str(&request->head);
    plw_input input = {.kind = request->is_websocket ? PLW_INPUT_UPGRADE : PLW_INPUT_REQUEST,
                       .data = plw_bytes_str(&request->body),
                       .method = plw_str_from(llhttp_method_name(request->parser.method)),
                       .target = without_authority(take_text(&rest)),
                       .headers = headers};
    for (; rest.size && input.header_count < PLW_MAX_HEADERS; input.header_count++) {
        headers[input.header_count].name = take_text(&rest);
        headers[input.header_count].value = take_text(&rest);
    }
    return input;
}

plw_str plw_request_header(const plw_request *request, const char *name) {
    plw_str rest = plw_bytes_str(&request->head);
    for (take_text(&rest); rest.size; take_text(&rest))
        if (plw_str_equal(take_text(&rest), plw_str_from(name)))
            return take_text(&rest);
    return (plw_str){0};
}

/* A browser sends no Origin for an image, a script or a frame. Sec-Fetch-Mode tells nothing, since
 * Node's fetch sends that too. The site is "none" where no page has asked, as in Electron. */
static bool is_from_a_browser(const plw_request *request) {
    plw_str site = plw_request_header(request, "sec-fetch-site");
    return plw_request_header(request, "referer").data ||
           (site.data &&
            !(plw_equal_ignoring_case(site, "none") &&
              plw_equal_ignoring_case(plw_request_header(request, "sec-fetch-dest"), "empty")));
}

static int check_locality(plw_request *request) {
    plw_header headers[PLW_MAX_HEADERS];
    size_t count = plw_request_input(request, headers).header_count;
    for (size_t i = 0; i < count; i++) {
        if (plw_str_equal(headers[i].name, PLW_STR("host")) &&
            !plw_is_loopback_host(headers[i].value))
            return refuse(request, 403, "The Host header does not name loopback.");
        if (plw_str_equal(headers[i].name, PLW_STR("origin")) &&
            !plw_is_listed_origin(headers[i].value, request->allowed_origins) &&
            !plw_is_own_origin(headers[i].value, plw_request_header(request, "host")))
            return refuse(request, 403, "That Origin is not among those of --allow-origin.");
    }
    if (is_from_a_browser(request) &&
        !plw_is_listed_origin(plw_request_header(request, "origin"), request->allowed_origins))
        return refuse(request, 403, "The host serves no web page but those of --allow-origin.");
    bool needs_host = request->parser.http_major == 1 && request->parser.http_minor >= 1;
    return needs_host && !plw_request_header(request, "host").data
               ? refuse(request, 400, "The Host header is missing.")
               : 0;
}

static int check_handshake(plw_request *request) {
    if (!plw_str_equal(plw_request_header(request, "sec-websocket-version"), PLW_STR("13")))
        return refuse(request, 426, "The WebSocket version must be 13.");
    if (request->parser.method != HTTP_GET || request->parser.content_length > 0 ||
        (request->parser.flags & F_CHUNKED) ||
        plw_request_header(request, "sec-websocket-key").size != WEBSOCKET_KEY_SIZE)
        return refuse(request, 400, "The WebSocket handshake is malformed.");
    return 0;
}

static int refuse_body(plw_request *request) {
    return refuse(request, 413, "The body is larger than the size limit.");
}

static int on_headers_complete(llhttp_t *parser) {
    plw_request *request = parser->data;
    request->in_body = true;
    request->is_websocket =
        parser->upgrade &&
        plw_equal_ignoring_case(plw_request_header(request, "upgrade"), "websocket");
    /* Any other upgrade, such as curl's h2c, is declined by answering in HTTP/1.1. */
    parser->upgrade = 0;
    if (check_locality(request) || (request->is_websocket && check_handshake(request)))
        return -1;
    if (parser->content_length > request->max_body)
        return refuse_body(request);
    bool has_body = parser->content_length > 0 || (parser->flags & F_CHUNKED);
    if (has_body && plw_equal_ignoring_case(plw_request_header(request, "expect"), "100-continue"))
        request->state = REQUEST_AWAITS_CONTINUE;
    return 0;
}

static int on_body(llhttp_t *parser, const char *at, size_t size) {
    plw_request *request = parser->data;
    return size > request->max_body - request->body.size
               ? refuse_body(request)
               : collect(request, &request->body, (plw_str){at, size});
}

static int on_message_complete(llhttp_t *parser) {
    plw_request *request = parser->data;
    request->state = REQUEST_COMPLETE;
    request->keep_alive = llhttp_should_keep_alive(parser) && parser->http_minor >= 1;
    return HPE_PAUSED;
}

void plw_request_init(plw_request *request, size_t max_body, const char *const *allowed_origins) {
    static const llhttp_settings_t settings = {.on_url = on_head_text,
                                               .on_url_complete = on_head_text_end,
                                               .on_header_field = on_name,
                                               .on_header_field_complete = on_head_text_end,
                                               .on_header_value = on_head_text,
                                               .on_header_value_complete = on_value_end,
                                               .on_headers_complete = on_headers_complete,
                                               .on_body = on_body,
                                               .on_message_complete = on_message_complete};
    *request = (plw_request){.max_body = max_body, .allowed_origins = allowed_origins};
    llhttp_init(&request->parser, HTTP_REQUEST, &settings);
    request->parser.data = request;
}

static const char *describe(llhttp_errno_t fault) {
    switch (fault) {
    case HPE_INVALID_URL:
        return "The target is malformed. Blanks and bytes beyond ASCII must be percent-encoded.";
    case HPE_INVALID_METHOD:
        return "The request does not start with a method of HTTP.";
    case HPE_INVALID_HEADER_TOKEN:
        return "A header is malformed.";
    case HPE_INVALID_CONTENT_LENGTH:
    case HPE_UNEXPECTED_CONTENT_LENGTH:
    case HPE_INVALID_TRANSFER_ENCODING:
        return "Content-Length and Transfer-Encoding do not give the body one length.";
    case HPE_INVALID_CHUNK_SIZE:
        return "A chunk's size is malformed.";
    default:
        return "The request is not valid HTTP/1.1.";
    }
}

request_state plw_request_feed(plw_request *request, plw_str *input) {
    request->state = REQUEST_PARTIAL;
    while (input->size && request->state == REQUEST_PARTIAL) {
        size_t room = request->in_body ? input->size : PLW_MAX_HTTP_HEAD - request->head_bytes;
        size_t size = input->size < room ? input->size : room;
        if (size == 0) {
            refuse(request, 431, "The request's head is larger than 64 KiB.");
            break;
        }
        llhttp_errno_t result = llhttp_execute(&request->parser, input->data, size);
        if (result == HPE_PAUSED)
            size = (size_t)(llhttp_get_error_pos(&request->parser) - input->data);
        else if (result != HPE_OK && request->state != REQUEST_REFUSED)
            refuse(request, 400, describe(result));
        request->head_bytes += size;
        *input = (plw_str){input->data + size, input->size - size};
    }
    return request->state;
}

void plw_request_clear(plw_request *request) {
    plw_bytes_clear(&request->head);
    plw_bytes_clear(&request->body);
    plw_request_init(request, request->max_body, request->allowed_origins);
}
