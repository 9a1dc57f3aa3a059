#include "net/request.h"

#include "net/handshake.h"
#include "net/local_only.h"

#include <string.h>

static bool refuse(plw_request *request, unsigned status, const char *reason) {
    plw_message_refuse(&request->message, status, reason);
    return false;
}

static plw_str field(const plw_request *request, const char *name) {
    return plw_field(plw_message_fields(&request->message), name);
}

/* A machine answers those that it does not use with 405. */
static bool check_method(plw_request *request) {
    static const char *const known[] = {"GET",    "POST",    "HEAD",  "PUT",
                                        "DELETE", "OPTIONS", "PATCH", "TRACE"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (plw_str_equal(request->method, plw_str_from(known[i])))
            return true;
    return refuse(request, 501, "The host does not know that method.");
}

/* A target may spell out the whole URL. Its host then stands for the header's, and is cut off. */
static bool find_host(plw_request *request, plw_str *host) {
    plw_str rest = request->target;
    size_t count = plw_field_count(plw_message_fields(&request->message), "host");
    *host = field(request, "host");
    if (count > 1 || (!count && request->message.minor > 0) || (count && !plw_is_authority(*host)))
        return refuse(request, 400, "The request needs one valid Host header.");
    if (rest.data[0] == '/' ||
        (plw_str_equal(rest, PLW_STR("*")) && plw_str_equal(request->method, PLW_STR("OPTIONS"))))
        return true;
    plw_str scheme = plw_take_until(&rest, ':');
    if (rest.size < 2 || memcmp(rest.data, "//", 2) != 0)
        return refuse(request, 400, "The target is neither a path nor a URL.");
    if (!plw_equal_ignoring_case(scheme, "http"))
        return refuse(request, 421, "The host serves only the scheme http.");
    *host = (plw_str){rest.data + 2, 0};
    while (host->size < rest.size - 2 && !strchr("/?", host->data[host->size]))
        host->size++;
    request->target = (plw_str){host->data + host->size, rest.size - 2 - host->size};
    return (host->size && plw_is_authority(*host)) ||
           refuse(request, 400, "The target's host is malformed.");
}

/* A URL's empty path stands for "/". That takes the place of the host's last byte. */
static void complete_path(plw_request *request) {
    plw_bytes *start = &request->message.start;
    if (request->target.size && request->target.data[0] != '?')
        return;
    request->target = (plw_str){request->target.data - 1, request->target.size + 1};
    start->data[start->size - request->target.size] = '/';
}

/* A browser sends no Origin for an image, a script or a frame. Sec-Fetch-Mode tells nothing, since
 * Node's fetch sends that too. The site is "none" where no page has asked, as in Electron. */
static bool is_from_a_browser(const plw_request *request) {
    plw_str site = field(request, "sec-fetch-site");
    return field(request, "referer").data ||
           (site.data && !(plw_equal_ignoring_case(site, "none") &&
                           plw_equal_ignoring_case(field(request, "sec-fetch-dest"), "empty")));
}

static bool check_locality(plw_request *request, plw_str host) {
    plw_str fields = plw_message_fields(&request->message);
    if (host.data && !plw_is_loopback_host(host))
        return refuse(request, 403, "The Host header does not name loopback.");
    for (plw_header each; plw_fields_next(&fields, &each);)
        if (plw_str_equal(each.name, PLW_STR("origin")) &&
            !plw_is_listed_origin(each.value, request->allowed_origins) &&
            !plw_is_own_origin(each.value, host))
            return refuse(request, 403, "That Origin is not among those of --allow-origin.");
    return !is_from_a_browser(request) ||
           plw_is_listed_origin(field(request, "origin"), request->allowed_origins) ||
           refuse(request, 403, "The host serves no web page but those of --allow-origin.");
}

/* With what the message has announced, so that a large body is refused before it comes. */
static bool has_room(plw_request *request, size_t more) {
    size_t room = request->max_body - request->body.size;
    return (more <= room && request->message.remaining <= room - more) ||
           refuse(request, 413, "The body is larger than the size limit.");
}

static bool check_head(plw_request *request) {
    plw_str host;
    request->target = plw_bytes_str(&request->message.start);
    request->method = plw_take_until(&request->target, ' ');
    request->is_websocket = plw_handshake_is_wanted(&request->message);
    if (!check_method(request) || !find_host(request, &host) || !check_locality(request, host))
        return false;
    complete_path(request);
    return (!request->is_websocket || plw_handshake_check(&request->message)) &&
           has_room(request, 0);
}

static bool awaits_continue(const plw_message *message) {
    return message->place != AT_END && message->minor > 0 &&
           plw_list_has(plw_message_fields(message), "expect", "100-continue");
}

static request_state read_on(plw_request *request, plw_str *input) {
    for (plw_str piece;;) {
        switch (plw_message_feed(&request->message, input, &piece)) {
        case MESSAGE_HEAD:
            if (check_head(request) && awaits_continue(&request->message))
                return REQUEST_AWAITS_CONTINUE;
            break;
        case MESSAGE_PIECE:
            if (has_room(request, piece.size) && !plw_bytes_add(&request->body, piece))
                refuse(request, 503, "The host is out of memory.");
            break;
        case MESSAGE_PARTIAL:
            return REQUEST_PARTIAL;
        case MESSAGE_END:
            return REQUEST_COMPLETE;
        case MESSAGE_FAULT:
            return REQUEST_REFUSED;
        }
    }
}

request_state plw_request_feed(plw_request *request, plw_str *input) {
    return request->state = read_on(request, input);
}

plw_input plw_request_input(const plw_request *request, plw_header headers[PLW_MAX_HEADERS]) {
    plw_str fields = plw_message_fields(&request->message);
    plw_input input = {.kind = request->is_websocket ? PLW_INPUT_UPGRADE : PLW_INPUT_REQUEST,
                       .data = plw_bytes_str(&request->body),
                       .method = request->method,
                       .target = request->target,
                       .headers = headers};
    while (input.header_count < PLW_MAX_HEADERS &&
           plw_fields_next(&fields, &headers[input.header_count]))
        input.header_count++;
    return input;
}

size_t plw_request_size(const plw_request *request) {
    const plw_message *message = &request->message;
    return message->start.size + message->fields.size + message->line.size + request->body.size;
}

void plw_request_init(plw_request *request, size_t max_body, const char *const *allowed_origins) {
    *request = (plw_request){.max_body = max_body, .allowed_origins = allowed_origins};
}

void plw_request_clear(plw_request *request) {
    plw_message_clear(&request->message);
    plw_bytes_clear(&request->body);
    plw_request_init(request, request->max_body, request->allowed_origins);
}
