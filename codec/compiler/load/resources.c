/* Walks a file's schemas for `$schema`, `$id` and anchors. */
#include "load/resources.h"

#include "load/uri.h"

const resource ambiguous_resource = {0};
const plw_value ambiguous_anchor = {0};

registry *registry_new(library *files, const load_options *options) {
    registry *all = NEW(registry);
    *all = (registry){files, options, pool_map(), pool_map(), pool_map()};
    return all;
}

const resource *registry_owner(const registry *all, const plw_value *schema) {
    return plw_map_get(all->owners, PLW_KEY_OF(schema));
}

static plw_str uri_key(const document *file, plw_str uri) {
    buffer key = {0};
    buffer_add(&key, PLW_KEY_OF(file));
    buffer_add(&key, uri);
    return buffer_str(&key);
}

const resource *registry_lookup(const registry *all, const document *file, plw_str uri) {
    return plw_map_get(all->by_uri, uri_key(file, uri));
}

/* Generators repeat identifiers freely, so that is an error only once a reference uses one. */
static void claim(plw_map *names, plw_str name, const void *claimant, const void *ambiguous) {
    const void *earlier = plw_map_get(names, name);
    pool_map_put(names, name, earlier && earlier != claimant ? ambiguous : claimant);
}

static void claim_uri(registry *all, const resource *claimant, plw_str uri) {
    claim(all->by_uri, uri_key(claimant->document, uri), claimant, &ambiguous_resource);
    claim(all->by_uri, uri_key(NULL, uri), claimant, &ambiguous_resource);
}

static const plw_value *string_member(const plw_value *schema, const char *name) {
    const plw_value *found = member(schema, name);
    return found && found->kind == PLW_STRING ? found : NULL;
}

static unsigned vocabularies_of(const resource *meta, const resource *user, size_t offset) {
    const plw_value *listed = member(meta->root, "$vocabulary");
    unsigned bits = VOCABULARY_CORE;
    if (!listed || listed->kind != PLW_OBJECT || meta->dialect.draft < DRAFT_2019)
        return STANDARD_VOCABULARIES;
    for (const plw_value *each = listed->items; each < listed->items + listed->count; each++) {
        unsigned own = vocabulary_of_uri(each->name);
        if (!own && each->boolean)
            error_at(user->document, offset, "its meta-schema requires the unknown vocabulary %s",
                     quoted(each->name));
        /* In 2019-09, to require the format vocabulary is to ask for assertion. */
        if (own == VOCABULARY_FORMAT && each->boolean && meta->dialect.draft == DRAFT_2019)
            own |= VOCABULARY_FORMAT_ASSERTION;
        bits |= own;
    }
    return bits;
}

static dialect dialect_of(const registry *all, draft which, unsigned vocabularies) {
    return (dialect){which, vocabularies |
                                (all->options->later_keywords ? VOCABULARY_OF_LATER_DRAFTS : 0)};
}

static void read_dialect(registry *all, resource *target) {
    const plw_value *stated = string_member(target->root, "$schema");
    if (!stated || api_version(target->root))
        return;
    plw_str uri = stated->text;
    uri_take_fragment(&uri);
    if (draft_of_uri(uri) != DRAFT_UNSTATED)
        target->dialect = dialect_of(all, draft_of_uri(uri), STANDARD_VOCABULARIES);
    /* The address without a draft's number names no draft in particular. */
    if (draft_of_uri(uri) != DRAFT_UNSTATED ||
        is_among(uri, "http://json-schema.org/schema https://json-schema.org/schema"))
        return;
    const char *problem = NULL;
    const resource *meta = find_resource(all, target, uri_resolve(target->uri, uri), &problem);
    if (meta)
        target->dialect =
            dialect_of(all, meta->dialect.draft, vocabularies_of(meta, target, stated->offset));
    else if (problem && all->options->draft)
        warning_at(target->document, stated->offset, "%s is unknown, so it is read as draft %s",
                   quoted(stated->text), draft_name(target->dialect.draft));
    else if (problem)
        error_at(target->document, stated->offset,
                 "%s is not draft 4, 6, 7, 2019-09 or 2020-12; supply that meta-schema with "
                 "--ref-root, or choose a draft with --draft",
                 quoted(stated->text));
}

static const plw_value *identifier(const resource *owner, const plw_value *schema) {
    draft which = owner->dialect.draft;
    /* Up to draft 7 `$ref` hides all beside it, but files that start with one mean their `$id`. */
    if (which <= DRAFT_7 && schema != &owner->document->root && member(schema, "$ref"))
        return NULL;
    const plw_value *modern = string_member(schema, "$id");
    const plw_value *own = which == DRAFT_4 ? string_member(schema, "id") : modern;
    if (own)
        return own;
    /* A bundled file of another draft has that draft's keyword. */
    const plw_value *stated = string_member(schema, "$schema");
    draft inner = stated ? draft_of_uri(stated->text) : DRAFT_UNSTATED;
    return !inner ? NULL : inner == DRAFT_4 ? string_member(schema, "id") : modern;
}

static resource *new_resource(const document *file, const plw_value *root, dialect language) {
    resource *made = NEW(resource);
    *made = (resource){file->uri, file, root, language, pool_map(), {0}};
    return made;
}

static void add_anchors(resource *owner, const plw_value *schema) {
    draft which = owner->dialect.draft;
    const plw_value *plain = which >= DRAFT_2019 ? string_member(schema, "$anchor") : NULL;
    const plw_value *dynamic = which == DRAFT_2020 ? string_member(schema, "$dynamicAnchor") : NULL;
    const plw_value *recursive = which == DRAFT_2019 ? member(schema, "$recursiveAnchor") : NULL;
    if (plain)
        claim(owner->anchors, plain->text, schema, &ambiguous_anchor);
    if (dynamic) {
        claim(owner->anchors, dynamic->text, schema, &ambiguous_anchor);
        PUSH(owner->dynamic_anchors, ((dynamic_anchor){dynamic->text, schema}));
    }
    if (recursive && recursive->boolean && schema == owner->root)
        PUSH(owner->dynamic_anchors, ((dynamic_anchor){PLW_STR(""), schema}));
}

/* Returns the resource that `schema` belongs to, which may be its own. */
static resource *identify(registry *all, resource *owner, const plw_value *schema) {
    const plw_value *id = identifier(owner, schema);
    plw_str address = id ? id->text : PLW_STR("");
    plw_str anchor = id ? uri_take_fragment(&address) : address;
    plw_str uri = address.size ? uri_resolve(owner->uri, address) : owner->uri;
    if (!plw_str_equal(uri, owner->uri)) {
        bool embedded = schema != owner->root;
        if (embedded)
            owner = new_resource(owner->document, schema, owner->dialect);
        owner->uri = uri;
        claim_uri(all, owner, uri);
        if (embedded)
            read_dialect(all, owner);
    }
    if (anchor.size)
        claim(owner->anchors, anchor, schema, &ambiguous_anchor);
    add_anchors(owner, schema);
    return owner;
}

static void walk(registry *all, resource *owner, const plw_value *schema) {
    if (schema != owner->root && registry_owner(all, schema))
        return;
    owner = identify(all, owner, schema);
    pool_map_put(all->owners, PLW_KEY_OF(schema), owner);
    for (size_t i = 0; schema->kind == PLW_OBJECT && i < schema->count; i++) {
        const plw_value *value = &schema->items[i];
        const keyword *word = keyword_named(owner->dialect, value->name);
        /* Files of every draft use both words for their definitions. */
        bool named =
            is_among(value->name, "$defs definitions") ||
            (word && (word->form == FORM_NAMED_SCHEMAS || word->form == FORM_DEPENDENCIES));
        if (!named && (!word || word->form > FORM_DEPENDENCIES))
            continue;
        if (!named && value->kind != PLW_ARRAY)
            walk(all, owner, value);
        else
            for (size_t k = 0; k < value->count; k++)
                walk(all, owner, &value->items[k]);
    }
}

void registry_adopt(registry *all, const resource *owner, const plw_value *schema) {
    if (!registry_owner(all, schema))
        walk(all, (resource *)owner, schema);
}

const resource *registry_add(registry *all, const document *file, draft inherited) {
    const plw_value *root = &file->root;
    if (registry_owner(all, root))
        return registry_owner(all, root);
    draft which = all->options->draft ? all->options->draft : inherited ? inherited : DRAFT_2020;
    which = api_version(root) ? draft_of_api(root) : which;
    resource *made = new_resource(file, root, dialect_of(all, which, STANDARD_VOCABULARIES));
    /* Known before its dialect is, because a meta-schema may be its own. */
    pool_map_put(all->owners, PLW_KEY_OF(root), made);
    claim_uri(all, made, file->uri);
    const plw_value *id = string_member(root, "$id");
    const plw_value *stated = string_member(root, "$schema");
    if (!id || !stated || !plw_value_equal(id, stated) || draft_of_uri(stated->text))
        read_dialect(all, made);
    walk(all, made, root);
    return made;
}
