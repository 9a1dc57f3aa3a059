/* Finds the branch of a union, and decodes that. */
#include "decoding.h"

const char plw_reason_not_from_host[] = "the host does not send this message";
const char plw_reason_not_from_plugin[] = "the plugin does not send this message";

char *plw_decode_branch(plw_reader *reader, const plw_plan *plan, const plw_entry *branch, char *at,
                        char *out) {
    plw_set_index(plan, out, branch);
    return branch->form == PLW_FORM_OBJECT
               ? plw_decode_object(reader, branch->plan, at, out + branch->offset)
               : plw_decode_value(reader, branch->plan, at, out + branch->offset);
}

/* Finds a tag whose name has an escape, or any once the reader's credit is spent. It leaves every
 * error to plw_read_tag. */
PLW_NOINLINE static char *survey_for_tag(plw_reader *reader, const plw_tag *tag, char *at) {
    plw_subject subject;
    unsigned depth = reader->depth;
    if (*at != '{' || tag->path_count != 1 || reader->code != PLW_OK)
        return NULL;
    const plw_child *child =
        plw_survey(reader, &subject, at) ? plw_surveyed_tag(&subject, tag) : NULL;
    reader->depth = depth;
    reader->child_count = subject.first_child;
    reader->code = reader->code == PLW_ERR_MEMORY ? PLW_ERR_MEMORY : PLW_OK;
    if (child && (!reader->guessed || child->at > reader->guessed))
        reader->guessed = child->at;
    return child ? child->at : NULL;
}

static const plw_entry *branch_with(const plw_plan *plan, unsigned flag) {
    for (size_t i = plan->count; i > 0 && plan->count - i < 2; i--)
        if (plan->entries[i - 1].flags & flag)
            return &plan->entries[i - 1];
    return NULL;
}

const plw_entry *plw_message_branch(const plw_plan *plan, int tag) {
    if (tag >= 0)
        return (size_t)tag < plan->count ? &plan->entries[tag] : NULL;
    const plw_entry *reply = branch_with(plan, PLW_ENTRY_REPLY);
    if (tag == PLW_TAG_ABSENT || (tag == PLW_TAG_OTHER && reply))
        return reply;
    return tag == PLW_TAG_FAILED ? NULL : branch_with(plan, PLW_ENTRY_UNKNOWN);
}

/* NULL after an error. */
PLW_NOINLINE static const plw_entry *look_for_tag(plw_reader *reader, const plw_plan *plan,
                                                  char *at) {
    const plw_tag *tag = plan->rules->tag;
    const char *place;
    reader->at = at;
    if (plan->form == PLW_FORM_BY_TAG && *at != '{') {
        plw_read_refuse(reader, PLW_ERR_TYPE, "expected an object");
        return NULL;
    }
    int found = plw_read_tag(reader, tag, &place);
    const plw_entry *branch = plw_message_branch(plan, found);
    if (branch)
        return branch;
    if (plan->form == PLW_FORM_BY_TAG || found == PLW_TAG_FAILED || found == PLW_TAG_ABSENT)
        plw_read_bad_tag(reader, tag, found, place);
    else if (found >= 0)
        plw_read_fail(reader, place, PLW_ERR_VALUE, plan->rules->refusal);
    else
        plw_read_fail(reader, place, PLW_ERR_UNKNOWN, "an unknown message");
    return NULL;
}

static const plw_entry *branch_by_tag(plw_reader *reader, const plw_plan *plan, char *at) {
    char *place = plw_guess_tag(reader, plan->rules->tag, at);
    if (!place && plan->form == PLW_FORM_BY_TAG)
        place = survey_for_tag(reader, plan->rules->tag, at);
    const plw_entry *branch = plw_branch_of_tag(reader, plan, place);
    return branch ? branch : look_for_tag(reader, plan, at);
}

static bool matches(plw_reader *reader, const plw_entry *branch, plw_subject *subject,
                    bool is_glance) {
    subject->is_glance = is_glance;
    return plw_plan_holds(reader, branch->plan, subject);
}

static size_t declared_members(const plw_plan *declared, const plw_subject *subject) {
    size_t count = 0;
    for (size_t i = 0; (declared->name_bits & subject->name_bits) && i < subject->count; i++) {
        const plw_child *member = &subject->children[i];
        count += (declared->name_bits & plw_name_bit(member->hash)) &&
                 plw_find_hashed(declared, member->name, member->hash);
    }
    return count;
}

/* The first of those that declare most members. If `must_match`, only matching ones count. */
static const plw_entry *fullest(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                                uint32_t left, bool must_match) {
    const plw_entry *best = NULL;
    size_t most = 0;
    size_t members = subject->token.type == PLW_TYPE_OBJECT ? subject->count : 0;
    for (size_t i = 0; i < plan->count && !(best && most == members); i++) {
        if (!(left >> i % 32 & 1) || !plw_may_fit(plan->entries[i].plan, subject))
            continue;
        size_t declared = declared_members(plan->rules->declared[i], subject);
        if ((!best || declared > most) &&
            (!must_match || matches(reader, &plan->entries[i], subject, !reader->is_explaining))) {
            best = &plan->entries[i];
            most = declared;
        }
    }
    return best;
}

/* The first pass goes by a glance. If that branch then fails, the second pass looks closer. */
static const plw_entry *fullest_match(plw_reader *reader, const plw_plan *plan,
                                      plw_subject *subject, uint32_t left) {
    const plw_entry *likely = fullest(reader, plan, subject, left, false);
    return !likely || matches(reader, likely, subject, !reader->is_explaining)
               ? likely
               : fullest(reader, plan, subject, left, true);
}

/* Decoding checks one of the branches that a glance leaves, so only the others are checked here. */
static const plw_entry *only_match(plw_reader *reader, const plw_plan *plan, plw_subject *subject,
                                   uint32_t left) {
    const plw_entry *likely = NULL;
    const plw_entry *certain = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        const plw_entry *branch = &plan->entries[i];
        if (!(left >> i % 32 & 1) || !matches(reader, branch, subject, !likely))
            continue;
        if (certain)
            return NULL;
        *(likely ? &certain : &likely) = branch;
    }
    if (!certain)
        return likely;
    return matches(reader, likely, subject, false) ? NULL : certain;
}

/* The one branch that the names leave, or NULL. */
static const plw_entry *only_fit(const plw_plan *plan, const plw_subject *subject, uint32_t left) {
    const plw_entry *found = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        if (!(left >> i % 32 & 1) || !plw_may_fit(plan->entries[i].plan, subject))
            continue;
        if (found)
            return NULL;
        found = &plan->entries[i];
    }
    return found;
}

static const plw_entry *branch_by_trying(plw_reader *reader, const plw_plan *plan, char *at) {
    const plw_tag *tag = plan->rules->tag;
    const plw_entry *branch =
        tag ? plw_branch_of_tag(reader, plan, plw_guess_tag(reader, tag, at)) : NULL;
    plw_subject subject;
    if (branch || !plw_survey(reader, &subject, at))
        return branch;
    uint32_t left = plw_branches_left(reader, plan, &subject);
    if (!(branch = only_fit(plan, &subject, left)))
        branch = plan->form == PLW_FORM_ANY_OF ? fullest_match(reader, plan, &subject, left)
                                               : only_match(reader, plan, &subject, left);
    plw_survey_end(reader, &subject);
    return branch;
}

char *plw_decode_union(plw_reader *reader, const plw_plan *plan, char *at, char *out) {
    const plw_entry *branch;
    if (plan->form == PLW_FORM_BY_TYPE) {
        branch = plw_branch_of_type(plan, plw_types_at(at));
        if (!branch)
            return plw_decode_refuse(reader, at, PLW_ERR_TYPE, plan->rules->refusal);
    } else if (plan->form == PLW_FORM_ANY_OF || plan->form == PLW_FORM_ONE_OF) {
        branch = branch_by_trying(reader, plan, at);
    } else {
        branch = branch_by_tag(reader, plan, at);
    }
    return branch ? plw_decode_branch(reader, plan, branch, at, out) : NULL;
}
