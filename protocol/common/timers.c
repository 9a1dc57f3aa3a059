#include "common/timers.h"

static void hang(plw_timer **holder, plw_timer *timer) {
    *holder = timer;
    if (timer)
        timer->holder = holder;
}

/* Both are roots without siblings. */
static plw_timer *meld(plw_timer *a, plw_timer *b) {
    if (!a || !b)
        return a ? a : b;
    plw_timer *root = b->deadline < a->deadline ? b : a;
    plw_timer *other = root == a ? b : a;
    hang(&other->sibling, root->child);
    hang(&root->child, other);
    return root;
}

static plw_timer *take_first(plw_timer **list) {
    plw_timer *first = *list;
    if (first) {
        *list = first->sibling;
        first->sibling = NULL;
    }
    return first;
}

/* In pairs and then all together, which keeps the heap shallow. */
static plw_timer *meld_all(plw_timer *list) {
    plw_timer *pairs = NULL;
    plw_timer *root = NULL;
    while (list) {
        plw_timer *first = take_first(&list);
        plw_timer *pair = meld(first, take_first(&list));
        pair->sibling = pairs;
        pairs = pair;
    }
    while (pairs)
        root = meld(root, take_first(&pairs));
    return root;
}

void plw_timer_cancel(plw_timers *timers, plw_timer *timer) {
    if (!timer->holder)
        return;
    hang(timer->holder, timer->sibling);
    hang(&timers->earliest, meld(timers->earliest, meld_all(timer->child)));
    timer->child = timer->sibling = NULL;
    timer->holder = NULL;
}

void plw_timer_set(plw_timers *timers, plw_timer *timer, plw_ms deadline) {
    plw_timer_cancel(timers, timer);
    timer->deadline = deadline;
    hang(&timers->earliest, meld(timers->earliest, timer));
}

void plw_timers_fire(plw_timers *timers, plw_ms now) {
    while (timers->earliest && timers->earliest->deadline <= now) {
        plw_timer *due = timers->earliest;
        plw_timer_cancel(timers, due);
        due->fire(due->owner);
    }
}
