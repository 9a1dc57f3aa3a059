/* Checks that a keyword's value is of the right kind, and warns about words that are not keywords.
 * It is milder than the meta-schemas where the meaning is beyond doubt, as with a name that is
 * required twice. */
#include "load/steps.h"

#include "plugwire/internal/number.h"

#include <string.h>

#define LONGEST_KEYWORD 24

/* Ours, those of later drafts that assert nothing, and those that editors read. */
static const char harmless[] =
    "since $comment examples example deprecated readOnly writeOnly contentEncoding "
    "contentMediaType markdownDescription enumDescriptions markdownEnumDescriptions "
    "deprecationMessage defaultSnippets errorMessage patternErrorMessage discriminator "
    "externalDocs xml";

static bool is_string(const plw_value *value) {
    return value->kind == PLW_STRING;
}

static bool is_flag(const plw_value *value) {
    return value->kind == PLW_BOOLEAN;
}

static bool is_type(const plw_value *value) {
    return is_string(value) && type_bits(value->text);
}

/* The container if it is of another kind, or else its first child that fails the test. */
static const plw_value *misfit(const plw_value *container, plw_kind kind,
                               bool (*fits)(const plw_value *)) {
    for (size_t i = 0; container->kind == kind && i < container->count; i++)
        if (!fits(&container->items[i]))
            return &container->items[i];
    return container->kind == kind ? NULL : container;
}

static bool is_names(const plw_value *value) {
    return !misfit(value, PLW_ARRAY, is_string);
}

static bool is_dependency(const plw_value *value) {
    return is_schema(value) || is_names(value);
}

static bool fits_scalar(form wanted, const plw_value *value) {
    int sign = value->kind == PLW_NUMBER ? plw_number_compare(value->text, PLW_STR("0")) : -1;
    switch (wanted) {
    case FORM_FLAG:
        return is_flag(value);
    case FORM_NUMBER:
        return value->kind == PLW_NUMBER;
    case FORM_POSITIVE:
        return sign > 0 && plw_number_significant_digits(value->text) <= PLW_DIVISOR_DIGITS;
    case FORM_COUNT:
        return sign >= 0 && plw_number_is_integer(value->text);
    case FORM_STRING:
    case FORM_ID:
    case FORM_ANCHOR:
        return is_string(value);
    case FORM_ARRAY:
    case FORM_VALUES:
        return value->kind == PLW_ARRAY;
    case FORM_TYPES:
        return is_type(value);
    default:
        return wanted == FORM_ANY || (wanted != FORM_SCHEMAS && is_schema(value));
    }
}

static const plw_value *culprit_of(form wanted, const plw_value *value) {
    bool is_list = value->kind == PLW_ARRAY && value->count > 0;
    if (is_list && (wanted == FORM_SCHEMAS || wanted == FORM_SCHEMA_OR_SCHEMAS))
        return misfit(value, PLW_ARRAY, is_schema);
    if (is_list && wanted == FORM_TYPES)
        return misfit(value, PLW_ARRAY, is_type);
    switch (wanted) {
    case FORM_SCHEMA_OR_SCHEMAS:
        return value->kind == PLW_ARRAY || is_schema(value) ? NULL : value;
    case FORM_NAMED_SCHEMAS:
        return misfit(value, PLW_OBJECT, is_schema);
    case FORM_DEPENDENCIES:
        return misfit(value, PLW_OBJECT, is_dependency);
    case FORM_NAMES:
        return misfit(value, PLW_ARRAY, is_string);
    case FORM_NAMED_NAMES:
        return misfit(value, PLW_OBJECT, is_names);
    case FORM_NAMED_FLAGS:
        return misfit(value, PLW_OBJECT, is_flag);
    default:
        return fits_scalar(wanted, value) ? NULL : value;
    }
}

static const char *hint_for(const plw_value *value) {
    if (is_word(value->name, "items") && value->kind == PLW_ARRAY)
        return "; 2020-12 writes a tuple with \"prefixItems\", and --draft 7 reads the old form";
    if (is_word(value->name, "type") && value->kind == PLW_NULL)
        return "; write \"null\" in quotes";
    if (is_among(value->name, "exclusiveMinimum exclusiveMaximum") && is_flag(value))
        return "; true and false are the form of draft 4";
    return "";
}

bool check_form(const document *file, const keyword *word, const plw_value *value) {
    static const char *const expected[] = {
        [FORM_SCHEMA] = "a schema: an object, true or false",
        [FORM_SCHEMA_OR_FLAG] = "a schema: an object, true or false",
        [FORM_SCHEMAS] = "an array of at least one schema",
        [FORM_SCHEMA_OR_SCHEMAS] = "a schema or an array of schemas",
        [FORM_NAMED_SCHEMAS] = "an object of schemas",
        [FORM_DEPENDENCIES] = "an object of schemas and arrays of names",
        [FORM_FLAG] = "true or false",
        [FORM_NUMBER] = "a number",
        [FORM_POSITIVE] = "a number above 0, of at most 72 significant digits",
        [FORM_COUNT] = "an integer of 0 or more",
        [FORM_STRING] = "a string",
        [FORM_ID] = "a string",
        [FORM_ANCHOR] = "a string",
        [FORM_ARRAY] = "an array",
        [FORM_VALUES] = "an array",
        [FORM_TYPES] =
            "null, boolean, integer, number, string, array or object, or a list of these",
        [FORM_NAMES] = "an array of names",
        [FORM_NAMED_NAMES] = "an object of arrays of names",
        [FORM_NAMED_FLAGS] = "an object of true and false",
    };
    const plw_value *culprit = culprit_of(word->form, value);
    if (culprit && only_describes(word))
        warning_at(file, culprit->offset, "%s should be %s", quoted(value->name),
                   expected[word->form]);
    else if (culprit)
        error_at(file, culprit->offset, "%s must be %s%s", quoted(value->name),
                 expected[word->form], hint_for(value));
    return !culprit;
}

static bool same_letter(char a, char b) {
    return (a | 0x20) == (b | 0x20);
}

/* Whether so many insertions, deletions, changes and swaps turn one into the other. */
static bool is_near(const char *a, const char *b, int edits) {
    for (; *a && *b && same_letter(*a, *b); a++)
        b++;
    if (!*a || !*b || edits == 0)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return is_near(a + 1, b, edits - 1) || is_near(a, b + 1, edits - 1) ||
           is_near(a + 1, b + 1, edits - 1) ||
           (a[1] && b[1] && same_letter(a[0], b[1]) && same_letter(a[1], b[0]) &&
            is_near(a + 2, b + 2, edits - 1));
}

static const char *likely_meant(dialect language, plw_str name) {
    for (int edits = 0; edits <= (name.size > 5 ? 2 : 1) && name.size <= LONGEST_KEYWORD; edits++)
        for (const keyword *word = keywords; word->name; word++)
            if (has_keyword(language, word) && is_near(name.data, word->name, edits))
                return word->name;
    return NULL;
}

bool is_new_remark(graph *schemas, const char *subject) {
    return pool_map_add(schemas->remarks, plw_str_from(subject));
}

bool is_harmless(plw_str name) {
    return is_among(name, harmless) || take_prefix(&name, "x-") || take_prefix(&name, "_");
}

void remark_on_unknown(graph *schemas, const node *owner, dialect language,
                       const plw_value *value) {
    plw_str name = value->name;
    if (is_harmless(name))
        return;
    bool elsewhere = false;
    for (draft other = DRAFT_4; other <= DRAFT_2020; other++)
        elsewhere |= keyword_named((dialect){other, STANDARD_VOCABULARIES}, name) != NULL;
    const char *meant = elsewhere ? NULL : likely_meant(language, name);
    if (meant)
        warning_at(owner->document, value->name_offset,
                   "%s is not a JSON Schema keyword, so it checks nothing; did you mean \"%s\"?",
                   quoted(name), meant);
    else if (!is_new_remark(schemas, quoted(name)))
        return;
    else if (elsewhere)
        warning_at(
            owner->document, value->name_offset,
            "%s is not a keyword of this schema's dialect (draft %s), so it checks nothing%s",
            quoted(name), draft_name(language.draft),
            keyword_named((dialect){language.draft, VOCABULARY_OF_LATER_DRAFTS}, name)
                ? "; --later-keywords makes it count"
                : "");
    else
        warning_at(owner->document, value->name_offset,
                   "%s is not a JSON Schema keyword, so it checks nothing", quoted(name));
}
