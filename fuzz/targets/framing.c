/* Each way in which messages lie in bytes. The first byte chooses one, and the second the size of
 * the pieces: what a reader finds must not depend on how the bytes arrive. */
#include "agent/event_stream.h"
#include "common/base64.h"
#include "net/frames.h"
#include "net/request.h"
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/map.h"
#include "plugwire/internal/text.h"
#include "plugwire/internal/tool.h"
#include "socketio/packet.h"
#include "stdio/frames.h"
#include "support/bytes.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIZE_LIMIT 300

static void note(plw_bytes *log, plw_str text) {
    PLW_REQUIRE(plw_bytes_add(log, PLW_KEY_OF(text.size)) && plw_bytes_add(log, text),
                "the harness has memory", text);
}

/* The result is for plw_fuzz_release. */
static plw_str take_piece(plw_str *bytes, size_t most) {
    size_t size = bytes->size < most ? bytes->size : most;
    *bytes = (plw_str){bytes->data + size, bytes->size - size};
    return plw_fuzz_copy((plw_str){bytes->data - size, size});
}

static void read_frames(plw_str bytes, size_t most, plw_bytes *log) {
    frame_reader reader = {0};
    while (bytes.size) {
        plw_str piece = take_piece(&bytes, most);
        plw_str rest = piece;
        for (frame found; (found = plw_frames_next(&reader, &rest, SIZE_LIMIT)).kind;) {
            PLW_REQUIRE(found.text.size <= SIZE_LIMIT, "no frame is past the limit", found.text);
            note(log, PLW_KEY_OF(found.kind));
            note(log, found.text);
            free(found.owned);
        }
        plw_fuzz_release(piece);
    }
    plw_frames_clear(&reader);
}

static void read_events(plw_str bytes, size_t most, plw_bytes *log) {
    event_stream stream = {0};
    for (size_t limit = bytes.size; bytes.size;) {
        plw_str piece = take_piece(&bytes, most);
        PLW_REQUIRE(plw_event_stream_add(&stream, piece, limit) == PLW_OK,
                    "an event stream holds no more than it was given", piece);
        plw_fuzz_release(piece);
        for (plw_str data; plw_event_stream_next(&stream, &data);)
            note(log, data);
    }
    plw_event_stream_clear(&stream);
}

static void note_request(const plw_request *request, plw_bytes *log) {
    plw_header headers[PLW_MAX_HEADERS];
    plw_input input = plw_request_input(request, headers);
    PLW_REQUIRE(input.data.size <= SIZE_LIMIT, "no body is past the limit", input.data);
    note(log, PLW_KEY_OF(input.kind));
    note(log, input.method);
    note(log, input.target);
    note(log, input.data);
    for (size_t i = 0; i < input.header_count; i++) {
        note(log, headers[i].name);
        note(log, headers[i].value);
    }
}

/* Which of two faults is named may depend on the pieces, so only the refusal is noted. */
static void read_requests(plw_str bytes, size_t most, plw_bytes *log) {
    plw_request request;
    plw_request_init(&request, SIZE_LIMIT, (const char *const[]){"http://allowed.test", NULL});
    while (bytes.size && request.state != REQUEST_REFUSED) {
        plw_str piece = take_piece(&bytes, most);
        for (plw_str rest = piece; rest.size && request.state != REQUEST_REFUSED;) {
            if (plw_request_feed(&request, &rest) != REQUEST_COMPLETE)
                continue;
            note_request(&request, log);
            plw_request_clear(&request);
        }
        plw_fuzz_release(piece);
    }
    if (request.state == REQUEST_REFUSED)
        note(log, PLW_STR("refused"));
    plw_request_clear(&request);
}

static void read_response(plw_str bytes, size_t most, plw_bytes *log) {
    plw_message response = {.is_response = true};
    plw_message_event event = MESSAGE_PARTIAL;
    while (bytes.size && event == MESSAGE_PARTIAL) {
        plw_str piece = take_piece(&bytes, most);
        plw_str rest = piece;
        for (plw_str part; (event = plw_message_feed(&response, &rest, &part)) == MESSAGE_HEAD ||
                           event == MESSAGE_PIECE;)
            plw_bytes_add(log, event == MESSAGE_HEAD ? plw_message_fields(&response) : part);
        plw_fuzz_release(piece);
    }
    note(log, PLW_KEY_OF(event));
    plw_message_clear(&response);
}

static void check_written(const plw_ws_frame *taken, bool is_masked) {
    plw_ws_reader again = {.are_masked = is_masked, .max_message = SIZE_LIMIT};
    plw_bytes written = {0};
    plw_ws_frame read;
    plw_ws_write(&written, taken->kind, taken->data,
                 is_masked ? (const unsigned char *)"mask" : NULL);
    char *at = written.data;
    size_t size = written.size;
    PLW_REQUIRE(plw_ws_next(&again, &at, &size, &read) && !size && read.kind == taken->kind &&
                    plw_str_equal(read.data, taken->data),
                "a WebSocket frame that is written reads back as itself", taken->data);
    plw_bytes_clear(&written);
}

/* The first frame says which side is read. How soon a text is found not to be UTF-8 depends on the
 * pieces, so only what comes before a fault is noted. */
static void read_websocket(plw_str bytes, size_t most, plw_bytes *log) {
    plw_ws_reader frames = {.are_masked = bytes.size > 1 && (bytes.data[1] & 0x80),
                            .max_message = SIZE_LIMIT};
    while (bytes.size && !frames.fault) {
        plw_str piece = take_piece(&bytes, most);
        char *at = (char *)piece.data;
        size_t size = piece.size;
        for (plw_ws_frame taken; plw_ws_next(&frames, &at, &size, &taken);) {
            PLW_REQUIRE(taken.kind != WS_TEXT || plw_utf8_valid(taken.data),
                        "a text message is UTF-8", taken.data);
            check_written(&taken, frames.are_masked);
            note(log, PLW_KEY_OF(taken.kind));
            note(log, taken.data);
            plw_bytes_clear(&taken.owned);
        }
        plw_fuzz_release(piece);
    }
    plw_bytes_clear(&frames.message);
}

static void check_pieces(void (*reader)(plw_str, size_t, plw_bytes *), plw_str bytes, size_t most) {
    plw_bytes whole = {0};
    plw_bytes pieces = {0};
    reader(bytes, SIZE_MAX, &whole);
    reader(bytes, most, &pieces);
    PLW_REQUIRE(plw_str_equal(plw_bytes_str(&whole), plw_bytes_str(&pieces)),
                "a reader finds the same, whatever the pieces", bytes);
    plw_bytes_clear(&whole);
    plw_bytes_clear(&pieces);
}

static void check_packet(plw_machine *core, const sio_packet *packet, plw_str input) {
    sio_assembler assembler = {0};
    plw_str text = plw_sio_format(core, packet);
    sio_outcome again =
        plw_sio_assemble(core, &assembler, (plw_str){text.data + 1, text.size - 1}, false);
    for (size_t i = 0; i < packet->attachment_count && !again.fault; i++)
        again = plw_sio_assemble(core, &assembler, packet->attachments[i], true);
    PLW_REQUIRE(again.complete && again.packet.type == packet->type &&
                    again.packet.attachment_count == packet->attachment_count &&
                    plw_str_equal(plw_sio_format(core, &again.packet), text),
                "a packet that is written reads back as itself", input);
}

static void never_asked(void *bytes, size_t size) {
    memset(bytes, 0, size);
}

static void do_nothing(void *self) {
    (void)self;
}

/* Each line is a Socket.IO message, and a binary one if it starts with `b`. */
static void check_packets(plw_str input) {
    static const plw_behaviour behaviour = {.destroy = do_nothing};
    plw_machine *core = plw_core_new(sizeof *core, &behaviour, &(plw_config){.random = never_asked},
                                     SIZE_LIMIT, NULL);
    sio_assembler assembler = {0};
    sio_outcome outcome = {0};
    for (plw_str rest = input; core && rest.size && !outcome.fault;) {
        plw_str line = plw_fuzz_copy(plw_take_until(&rest, '\n'));
        outcome = plw_sio_assemble(core, &assembler, line, line.size && line.data[0] == 'b');
        /* Only these two have payloads that the assembler has checked. */
        if (outcome.complete &&
            (outcome.packet.type == SIO_EVENT || outcome.packet.type == SIO_ACK))
            check_packet(core, &outcome.packet, input);
        plw_fuzz_release(line);
    }
    plw_sio_assembler_clear(&assembler);
    plw_machine_free(core);
}

static void check_base64(plw_str input) {
    plw_str text;
    plw_str bytes;
    plw_arena arena;
    plw_arena_init(&arena);
    PLW_REQUIRE(plw_base64_encode(&text, input, &arena) == PLW_OK &&
                    plw_base64_decode(&bytes, text, &arena) == PLW_OK &&
                    plw_str_equal(bytes, input),
                "base64 gives its bytes back", input);
    if (plw_base64_decode(&bytes, input, &arena) == PLW_OK)
        PLW_REQUIRE(plw_base64_encode(&text, bytes, &arena) == PLW_OK && text.size == input.size,
                    "base64 has one length for its bytes", input);
    plw_arena_free(&arena);
}

PLW_TOOL_ROUND_TRIP(plw_value)

static bool is_blank(char each) {
    return each == ' ' || each == '\t' || each == '\r';
}

/* The lines of `plugwirec generate --tool`. */
static void check_tool(plw_str input, size_t argument) {
    static const plw_tool_type types[] = {{"value", plw_round_trip_plw_value, true}, {0}};
    char *arguments[] = {"tool", argument % 3 == 1 ? "value" : "other", NULL};
    scratch_write("input", input);
    int saved = dup(0);
    int file = open(scratch_path("input"), O_RDONLY);
    PLW_REQUIRE(file >= 0 && dup2(file, 0) == 0, "the harness can use its scratch folder", input);
    capture_begin();
    int code = plw_tool_main(types, argument % 3 ? 2 : 1, arguments);
    plw_str answers = capture_end();
    dup2(saved, 0);
    close(saved);
    close(file);
    PLW_REQUIRE(code == (argument % 3 == 2 ? 2 : 0), "the tool fails only for its usage", input);

    plw_arena arena;
    plw_arena_init(&arena);
    arena.max_depth++;
    for (plw_str rest = input; code == 0 && rest.size;) {
        plw_str line = plw_take_until(&rest, '\n');
        plw_value answer;
        while (line.size && is_blank(line.data[line.size - 1]))
            line.size--;
        PLW_REQUIRE(!line.size || plw_value_decode(&answer, plw_take_until(&answers, '\n'), &arena,
                                                   NULL) == PLW_OK,
                    "the tool answers each line with one of JSON", input);
    }
    PLW_REQUIRE(code != 0 || !answers.size, "the tool says nothing else", answers);
    plw_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    plw_str bytes = {(const char *)data + 2, size - 2};
    size_t most = 1 + data[1] % 48u;
    if (data[0] == 'F')
        check_pieces(read_frames, bytes, most);
    else if (data[0] == 'E')
        check_pieces(read_events, bytes, most);
    else if (data[0] == 'H')
        check_pieces(read_requests, bytes, most);
    else if (data[0] == 'R')
        check_pieces(read_response, bytes, most);
    else if (data[0] == 'W')
        check_pieces(read_websocket, bytes, most);
    else if (data[0] == 'S')
        check_packets(bytes);
    else if (data[0] == 'B')
        check_base64(bytes);
    else if (data[0] == 'T')
        check_tool(bytes, most - 1);
    return 0;
}
