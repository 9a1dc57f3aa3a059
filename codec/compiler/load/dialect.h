/* What each draft of JSON Schema has: one table, from which both the loader's checks and the
 * meta-schemas follow. */
#ifndef PLUGWIREC_DIALECT_H
#define PLUGWIREC_DIALECT_H

#include "support/text.h"

typedef enum draft {
    DRAFT_UNSTATED,
    DRAFT_4,
    DRAFT_6,
    DRAFT_7,
    DRAFT_2019,
    DRAFT_2020
} draft;

enum {
    VOCABULARY_CORE = 1,
    VOCABULARY_APPLICATOR = 2,
    VOCABULARY_UNEVALUATED = 4,
    VOCABULARY_VALIDATION = 8,
    VOCABULARY_META_DATA = 16,
    VOCABULARY_FORMAT = 32,
    VOCABULARY_CONTENT = 64,
    VOCABULARY_LEGACY = 128, /* Keywords that the standard dialects keep from older drafts. */
    STANDARD_VOCABULARIES = 255,
    VOCABULARY_FORMAT_ASSERTION = 256,
    VOCABULARY_OF_LATER_DRAFTS = 512 /* --later-keywords */
};

typedef struct dialect {
    draft draft;
    unsigned vocabularies;
} dialect;

/* What a keyword's value must be. Those up to FORM_DEPENDENCIES hold schemas. */
typedef enum form {
    FORM_SCHEMA,
    FORM_SCHEMA_OR_FLAG,
    FORM_SCHEMAS,
    FORM_SCHEMA_OR_SCHEMAS,
    FORM_NAMED_SCHEMAS,
    FORM_DEPENDENCIES,
    FORM_ANY,
    FORM_FLAG,
    FORM_NUMBER,
    FORM_POSITIVE,
    FORM_COUNT,
    FORM_STRING,
    FORM_ID,
    FORM_ANCHOR,
    FORM_ARRAY,
    FORM_VALUES,
    FORM_TYPES,
    FORM_NAMES,
    FORM_NAMED_NAMES,
    FORM_NAMED_FLAGS
} form;

typedef struct keyword {
    const char *name;
    draft first;
    draft last;
    unsigned vocabulary;
    form form;
} keyword;

/* Ends with a NULL name. A keyword whose form changed has a row for each. */
extern const keyword keywords[];

static inline bool is_schema(const plw_value *value) {
    return value->kind == PLW_OBJECT || value->kind == PLW_BOOLEAN;
}

/* Whether a wrong value does no harm, since the keyword only describes. */
bool only_describes(const keyword *word);
bool has_keyword(dialect language, const keyword *word);
/* NULL if the dialect has none of that name. */
const keyword *keyword_named(dialect language, plw_str name);

/* The member that says that the file is a document of OpenAPI, AsyncAPI or OpenRPC, or NULL. */
const plw_value *api_version(const plw_value *root);
/* The draft of the schemas in such a document; DRAFT_UNSTATED for any other file. */
draft draft_of_api(const plw_value *root);

/* Guesses, for files that nobody has named as schemas. */
bool has_schema_extension(const char *path);
bool looks_like_a_schema(const plw_value *root);
/* Whether it has a member that is a keyword of no draft. */
bool has_foreign_words(const plw_value *root);

/* As --draft spells it. DRAFT_UNSTATED for any other text. */
draft draft_named(plw_str name);
const char *draft_name(draft which);
/* The draft of an official `$schema`, in any of its usual spellings, or DRAFT_UNSTATED. */
draft draft_of_uri(plw_str uri);
/* The VOCABULARY_ bits of an official vocabulary's URI, or 0. */
unsigned vocabulary_of_uri(plw_str uri);

/* The text of the official meta-schema, or part of one, that `uri` names; else NULL. */
const char *meta_schema_text(plw_str uri);

#endif
