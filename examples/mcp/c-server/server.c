/* An MCP server on standard streams, with one tool. The generated codec checks every message that
 * comes in, and every result that goes out. */
#include "mcp.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    INTERNAL_ERROR = -32603
};

#define TOOLS                                                                                      \
    "{\"tools\": [{\"name\": \"count_words\","                                                     \
    " \"annotations\": {\"readOnlyHint\": true, \"openWorldHint\": false},"                        \
    " \"inputSchema\": {\"type\": \"object\", \"required\": [\"text\"],"                           \
    "                   \"properties\": {\"text\": {\"type\": \"string\"}}},"                      \
    " \"outputSchema\": {\"type\": \"object\", \"required\": [\"words\"],"                         \
    "                    \"properties\": {\"words\": {\"type\": \"integer\"}}}}]}"

/* Each handler gives 0 and the JSON of its result, or the code of an error. */

static int initialize(plw_raw *json, plw_arena *arena) {
    /* A client that asked for another revision decides whether it can speak this one. */
    mcp_initialize_result result = {
        .protocolVersion = PLW_STR("2025-11-25"),
        .capabilities = {.has_tools = true},
        .serverInfo = {.name = PLW_STR("words"), .version = PLW_STR("1.0")}};
    return PLW_ENCODE(mcp_initialize_result, json, &result, arena, NULL) ? INTERNAL_ERROR : 0;
}

static int list_tools(plw_raw *json, const mcp_tools_list *request, plw_arena *arena) {
    if (request->has_params && request->params.has_cursor)
        return INVALID_PARAMS;
    mcp_list_tools_result result;
    if (PLW_DECODE(mcp_list_tools_result, &result, PLW_STR(TOOLS), arena, NULL) ||
        PLW_ENCODE(mcp_list_tools_result, json, &result, arena, NULL))
        return INTERNAL_ERROR;
    return 0;
}

static int64_t count_words(plw_str text) {
    int64_t words = 0;
    for (size_t at = 0; at < text.size; at++)
        words += !isspace((unsigned char)text.data[at]) &&
                 (at == 0 || isspace((unsigned char)text.data[at - 1]));
    return words;
}

static int call_tool(plw_raw *json, const mcp_call_tool_request_params *call, plw_arena *arena) {
    if (!plw_str_equal(call->name, PLW_STR("count_words")))
        return INVALID_PARAMS;
    mcp_call_tool_result_content_item block = {.kind = MCP_CALL_TOOL_RESULT_CONTENT_ITEM_TEXT};
    mcp_call_tool_result result = {.content = {&block, 1}};
    plw_str text;
    if (plw_raw_to_string(&text, plw_members_get(call->arguments.extra, PLW_STR("text")), arena)) {
        /* A model can learn from a result, and does not see an error. */
        result.has_isError = result.isError = true;
        block.as.text.text = PLW_STR("text must be a string");
    } else {
        int64_t words = count_words(text);
        plw_raw number;
        result.has_structuredContent = true;
        if (PLW_ENCODE(int64_t, &number, &words, arena, NULL) ||
            plw_members_set(&result.structuredContent.extra, PLW_STR("words"), number, arena) ||
            plw_raw_set_member(&block.as.text.text, PLW_STR("words"), number, arena))
            return INTERNAL_ERROR;
    }
    return PLW_ENCODE(mcp_call_tool_result, json, &result, arena, NULL) ? INTERNAL_ERROR : 0;
}

static int serve(plw_raw *json, const mcp_host_message *request, plw_arena *arena) {
    switch (request->kind) {
    case MCP_HOST_MESSAGE_INITIALIZE:
        return initialize(json, arena);
    case MCP_HOST_MESSAGE_PING:
        *json = PLW_STR("{}");
        return 0;
    case MCP_HOST_MESSAGE_TOOLS_LIST:
        return list_tools(json, &request->as.tools_list, arena);
    case MCP_HOST_MESSAGE_TOOLS_CALL:
        return call_tool(json, &request->as.tools_call.params, arena);
    default:
        return METHOD_NOT_FOUND;
    }
}

static void refuse(plw_raw id, int code) {
    printf("{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"error\":{\"code\":%d,\"message\":\"refused\"}}\n",
           (int)id.size, id.data, code);
}

static bool is_id(plw_raw id, plw_arena *arena) {
    mcp_envelope_id typed;
    return id.data && PLW_DECODE(mcp_envelope_id, &typed, id, arena, NULL) == PLW_OK;
}

static void take(plw_str line, plw_arena *arena) {
    mcp_host_message message;
    plw_status status = mcp_host_message_decode(&message, line, arena, NULL);
    if (status == PLW_ERR_SYNTAX) {
        refuse(PLW_STR("null"), PARSE_ERROR);
        return;
    }
    plw_raw id = plw_raw_member(line, PLW_STR("id"));
    plw_str method;
    bool is_call = !plw_raw_to_string(&method, plw_raw_member(line, PLW_STR("method")), arena);
    /* Notifications and responses get no answer. */
    if (is_call ? !id.data : status == PLW_OK)
        return;
    if (!is_call || !is_id(id, arena)) {
        refuse(PLW_STR("null"), INVALID_REQUEST);
        return;
    }
    plw_raw result = {0};
    int code = status == PLW_OK ? serve(&result, &message, arena) : INVALID_PARAMS;
    if (code)
        refuse(id, code);
    else
        printf("{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"result\":%s}\n", (int)id.size, id.data,
               result.data);
}

int main(void) {
    plw_arena arena;
    plw_arena_init(&arena);
    char *line = NULL;
    size_t room = 0;
    ssize_t size;
    while ((size = getline(&line, &room, stdin)) >= 0) {
        take((plw_str){line, (size_t)size}, &arena);
        plw_arena_reset(&arena);
        if (fflush(stdout))
            break;
    }
    free(line);
    plw_arena_free(&arena);
    return 0;
}
