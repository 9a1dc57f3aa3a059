/* What a provider remembers, at its limits and one past them. */
#include "check.h"

#include "agent/activity.h"

#include <stdio.h>

#define MOST 4096
#define EVENT(type, properties) "{\"type\":\"" type "\",\"properties\":{" properties "}}"
#define CHILD EVENT("session.created", "\"info\":{\"parentID\":\"root\",\"id\":\"%d\"}")
#define ROOT EVENT("session.created", "\"info\":{\"id\":\"%d\"}")
#define BUSY EVENT("session.status", "\"status\":{\"type\":\"busy\"},\"sessionID\":\"%d\"")
#define IDLE EVENT("session.idle", "\"sessionID\":\"%d\"")
#define ASKED EVENT("permission.asked", "\"sessionID\":\"0\",\"id\":\"%d\"")
#define REPLIED EVENT("permission.replied", "\"requestID\":\"%d\"")

static plw_machine core;
static activity known = {.core = &core};

static void tell(const char *pattern, int number) {
    char text[160];
    plw_value event;
    snprintf(text, sizeof text, pattern, number);
    CU_ASSERT_FATAL(plw_value_decode(&event, plw_str_from(text), arena, NULL) == PLW_OK);
    plw_activity_take_event(&known, &event);
    plw_arena_reset(arena);
}

/* A child that has been forgotten has to be looked up. */
static bool is_known_as_child(int number) {
    activity_doubt doubt;
    tell(BUSY, number);
    bool is_child = !plw_activity_is_busy(&known) && !plw_activity_raise_doubt(&known, &doubt);
    tell(IDLE, number);
    return is_child;
}

static void one_session_too_many_costs_the_oldest_idle_one(void) {
    for (int i = 0; i < MOST; i++)
        tell(CHILD, i);
    CU_ASSERT(is_known_as_child(0) && is_known_as_child(1) && is_known_as_child(MOST - 1));
    tell(BUSY, 0);
    tell(CHILD, MOST);
    CU_ASSERT(is_known_as_child(0) && is_known_as_child(2) && is_known_as_child(MOST));
    CU_ASSERT_FALSE(is_known_as_child(1));
    plw_activity_clear(&known);
}

static void one_permission_request_too_many_costs_the_oldest(void) {
    tell(ROOT, 0);
    tell(BUSY, 0);
    for (int i = 0; i <= MOST; i++)
        tell(ASKED, i);
    for (int i = 2; i <= MOST; i++)
        tell(REPLIED, i);
    CU_ASSERT_FALSE(plw_activity_is_busy(&known));
    tell(REPLIED, 1);
    CU_ASSERT(plw_activity_is_busy(&known));
    plw_activity_clear(&known);
}

CU_TestInfo tests[] = {TEST(one_session_too_many_costs_the_oldest_idle_one),
                       TEST(one_permission_request_too_many_costs_the_oldest), CU_TEST_INFO_NULL};
