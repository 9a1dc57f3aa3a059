// The rules of messages.json by hand, over any parser. Members are read in one pass in any order,
// and a payload is read before its type is known. So a peer never looks at anything twice.
#pragma once

#include "contest.h"

#include <string_view>

namespace bench {

constexpr std::string_view type_names[] = {"ping",           "request_preview", "preview_ready",
                                           "desktop_status", "error",           "apply_refactor",
                                           "document"};
constexpr std::string_view code_names[] = {"build_failure", "patch_conflict", "invalid_payload",
                                           "no_project", "desktop_crash"};
constexpr size_t most_changes = 1000;
constexpr size_t longest_id = 64;

enum : unsigned {
    project_id = 1,
    file_path = 2,
    preview_token = 4,
    expires_at = 8,
    version = 16,
    connected = 32,
    last_preview_time = 64,
    code = 128,
    reason = 256,
    changes = 512,
    body = 1024
};
constexpr unsigned required[] = {0,
                                 project_id | file_path,
                                 preview_token | expires_at | project_id,
                                 version | connected | last_preview_time,
                                 code | reason,
                                 changes,
                                 file_path | body};

inline change change_pool[most_changes];

inline std::string_view view(text value) {
    return {value.data, value.size};
}

template <size_t count>
int index_of(std::string_view word, const std::string_view (&words)[count]) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        if (word == words[i])
            return int(i);
    return -1;
}

inline bool is_short_enough(text id) {
    size_t length = id.size;
    for (size_t i = 0; id.size > longest_id && i < id.size; i++)
        length -= (id.data[i] & 0xC0) == 0x80;
    return length <= longest_id;
}

// P has members(value, f), items(value, f), is(key, name), and string, natural and boolean.
template <class P> struct reader {
    template <class V> static bool word(V &value, text &out) {
        return P::string(value, out) && out.size > 0;
    }

    template <class V> static bool range(V &object, change &out) {
        unsigned seen = 0;
        return P::members(object,
                          [&](auto key, auto &value) {
                              if (P::is(key, "start"))
                                  return seen |= 1, P::natural(value, out.start);
                              if (P::is(key, "end"))
                                  return seen |= 2, P::natural(value, out.end);
                              return true;
                          }) &&
               seen == 3;
    }

    template <class V> static bool one_change(V &object, change &out) {
        unsigned seen = 0;
        return P::members(object,
                          [&](auto key, auto &value) {
                              if (P::is(key, "file"))
                                  return seen |= 1, word(value, out.file);
                              if (P::is(key, "range"))
                                  return seen |= 2, range(value, out);
                              if (P::is(key, "replacement"))
                                  return seen |= 4, P::string(value, out.replacement);
                              return true;
                          }) &&
               seen == 7;
    }

    template <class V> static bool all_changes(V &array, message &out) {
        out.changes = change_pool;
        out.change_count = 0;
        return P::items(array,
                        [&](auto &value) {
                            return out.change_count < most_changes &&
                                   one_change(value, change_pool[out.change_count++]);
                        }) &&
               out.change_count > 0;
    }

    template <class V> static bool payload(V &object, message &out, unsigned &seen) {
        return P::members(object, [&](auto key, auto &value) {
            text name;
            if (P::is(key, "project_id"))
                return seen |= project_id, word(value, out.project_id);
            if (P::is(key, "file_path"))
                return seen |= file_path, word(value, out.file_path);
            if (P::is(key, "context"))
                return P::string(value, out.context);
            if (P::is(key, "preview_token"))
                return seen |= preview_token, word(value, out.preview_token);
            if (P::is(key, "expires_at"))
                return seen |= expires_at, P::natural(value, out.time);
            if (P::is(key, "version"))
                return seen |= version, word(value, out.version);
            if (P::is(key, "connected"))
                return seen |= connected, P::boolean(value, out.connected);
            if (P::is(key, "last_preview_time"))
                return seen |= last_preview_time, P::natural(value, out.time);
            if (P::is(key, "code"))
                return seen |= code,
                       P::string(value, name) && (out.code = index_of(view(name), code_names)) >= 0;
            if (P::is(key, "message"))
                return seen |= reason, word(value, out.reason);
            if (P::is(key, "details"))
                return P::string(value, out.details);
            if (P::is(key, "changes"))
                return seen |= changes, all_changes(value, out);
            if (P::is(key, "text"))
                return seen |= body, P::string(value, out.body);
            return true;
        });
    }

    template <class V> static bool whole(V &object, message &out) {
        int type = -1;
        unsigned seen = 0;
        out.request_id = out.context = out.details = {};
        bool sound = P::members(object, [&](auto key, auto &value) {
            text name;
            if (P::is(key, "type"))
                return P::string(value, name) && (type = index_of(view(name), type_names)) >= 0;
            if (P::is(key, "request_id"))
                return P::string(value, out.request_id) && is_short_enough(out.request_id);
            return !P::is(key, "payload") || payload(value, out, seen);
        });
        out.type = message_type(type < 0 ? 0 : type);
        return sound && type >= 0 && (seen & required[type]) == required[type];
    }
};

// Builds a message's tree. B has object(parent, name), array(parent, name), item(array) and put.
template <class B, class V> void build(B &tree, V root, const message &in) {
    auto put = [&](V object, const char *name, text value) {
        if (value.data)
            tree.put(object, name, view(value));
    };
    tree.put(root, "type", type_names[in.type]);
    put(root, "request_id", in.request_id);
    if (in.type == PING)
        return;
    V payload = tree.object(root, "payload");
    switch (in.type) {
    case REQUEST_PREVIEW:
        put(payload, "project_id", in.project_id);
        put(payload, "file_path", in.file_path);
        return put(payload, "context", in.context);
    case PREVIEW_READY:
        put(payload, "preview_token", in.preview_token);
        tree.put(payload, "expires_at", in.time);
        return put(payload, "project_id", in.project_id);
    case DESKTOP_STATUS:
        put(payload, "version", in.version);
        tree.put(payload, "connected", in.connected);
        return tree.put(payload, "last_preview_time", in.time);
    case ERROR:
        tree.put(payload, "code", code_names[in.code]);
        put(payload, "message", in.reason);
        return put(payload, "details", in.details);
    case DOCUMENT:
        put(payload, "file_path", in.file_path);
        return put(payload, "text", in.body);
    default:
        V list = tree.array(payload, "changes");
        for (const change *each = in.changes; each < in.changes + in.change_count; each++) {
            V item = tree.item(list);
            put(item, "file", each->file);
            V range = tree.object(item, "range");
            tree.put(range, "start", each->start);
            tree.put(range, "end", each->end);
            put(item, "replacement", each->replacement);
        }
    }
}

} // namespace bench
