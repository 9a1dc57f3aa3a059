// yyjson with a pool allocator, so that no message calls malloc.
#include "checks.hpp"

#include <yyjson.h>

#include <vector>

namespace {

struct dom {
    template <class F> static bool members(yyjson_val *object, F each) {
        size_t index, count;
        yyjson_val *key, *value;
        yyjson_obj_foreach(object, index, count, key, value) {
            if (!each(std::string_view(unsafe_yyjson_get_str(key), unsafe_yyjson_get_len(key)),
                      value))
                return false;
        }
        return yyjson_is_obj(object);
    }
    template <class F> static bool items(yyjson_val *array, F each) {
        size_t index, count;
        yyjson_val *value;
        yyjson_arr_foreach(array, index, count, value) {
            if (!each(value))
                return false;
        }
        return yyjson_is_arr(array);
    }
    static bool is(std::string_view key, std::string_view name) {
        return key == name;
    }
    static bool string(yyjson_val *value, text &out) {
        out = {yyjson_get_str(value), unsafe_yyjson_get_len(value)};
        return out.data;
    }
    static bool natural(yyjson_val *value, uint64_t &out) {
        out = yyjson_get_uint(value);
        return yyjson_is_uint(value);
    }
    static bool boolean(yyjson_val *value, bool &out) {
        out = yyjson_get_bool(value);
        return yyjson_is_bool(value);
    }
};

struct builder {
    yyjson_mut_doc *doc;

    yyjson_mut_val *object(yyjson_mut_val *parent, const char *name) {
        return yyjson_mut_obj_add_obj(doc, parent, name);
    }
    yyjson_mut_val *array(yyjson_mut_val *parent, const char *name) {
        return yyjson_mut_obj_add_arr(doc, parent, name);
    }
    yyjson_mut_val *item(yyjson_mut_val *array) {
        return yyjson_mut_arr_add_obj(doc, array);
    }
    void put(yyjson_mut_val *parent, const char *name, std::string_view value) {
        yyjson_mut_obj_add_strn(doc, parent, name, value.data(), value.size());
    }
    void put(yyjson_mut_val *parent, const char *name, uint64_t value) {
        yyjson_mut_obj_add_uint(doc, parent, name, value);
    }
    void put(yyjson_mut_val *parent, const char *name, bool value) {
        yyjson_mut_obj_add_bool(doc, parent, name, value);
    }
};

// Starting the pool afresh is quicker than freeing a document.
yyjson_alc empty_pool() {
    static char memory[256 << 20];
    yyjson_alc pool;
    yyjson_alc_pool_init(&pool, memory, sizeof memory);
    return pool;
}

yyjson_doc *parse(text json) {
    yyjson_alc pool = empty_pool();
    return yyjson_read_opts(const_cast<char *>(json.data), json.size, 0, &pool, nullptr);
}

std::vector<message> prepared;

} // namespace

size_t decode_all(const line *lines, size_t count, show_message *show) {
    static message out;
    size_t taken = 0;
    for (const line *each = lines; each < lines + count; each++) {
        yyjson_val *root = yyjson_doc_get_root(parse(each->json));
        if (!bench::reader<dom>::whole(root, out))
            continue;
        taken++;
        if (show)
            show(&out);
    }
    return taken;
}

size_t parse_all(const line *lines, size_t count, show_text *show) {
    size_t taken = 0;
    for (const line *each = lines; each < lines + count; each++) {
        yyjson_doc *doc = parse(each->json);
        taken += doc != nullptr;
        if (doc && show) {
            size_t size;
            char *json = yyjson_write(doc, 0, &size);
            show(json, size);
            free(json);
        }
    }
    return taken;
}

void prepare(const message *messages, const line *, size_t count) {
    prepared.assign(messages, messages + count);
}

size_t encode_all(show_text *show) {
    size_t written = 0;
    for (const message &each : prepared) {
        yyjson_alc pool = empty_pool();
        builder tree{yyjson_mut_doc_new(&pool)};
        yyjson_mut_val *root = yyjson_mut_obj(tree.doc);
        bench::build(tree, root, each);
        size_t size;
        const char *json = yyjson_mut_val_write_opts(root, 0, &pool, &size, nullptr);
        written += json != nullptr;
        if (show)
            show(json, size);
    }
    return written;
}

const char *version() {
    return YYJSON_VERSION_STRING;
}
