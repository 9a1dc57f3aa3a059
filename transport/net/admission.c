/* Which users' programs the loop talks to. */
#include "net/connection.h"
#include "net/owner.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CANNOT_TELL "cannot tell which user a peer belongs to: %s; --allow-user any does without"

static int open_owners(plw_loop *loop) {
    if (loop->owners < 0)
        loop->owners = plw_owners_open();
    return loop->owners < 0 ? loop->owners : 0;
}

static bool is_allowed(const plw_users *users, uid_t user) {
    for (size_t i = 0; i < users->count; i++)
        if (users->ids[i] == user)
            return true;
    return user == geteuid();
}

static bool admits(plw_loop *loop, int socket, int (*find_owner)(int, int, uid_t *),
                   const char *refusal) {
    char text[sizeof loop->last_refusal];
    uid_t user = 0;
    if (loop->options.users.are_all)
        return true;
    int status = open_owners(loop);
    if (status == 0)
        status = find_owner(loop->owners, socket, &user);
    if (status == 0 && is_allowed(&loop->options.users, user))
        return true;
    if (status == 0)
        snprintf(text, sizeof text, "%s of another user; --allow-user %lu allows that", refusal,
                 (unsigned long)user);
    else if (status == UV_ENOENT)
        snprintf(text, sizeof text, "%s that closed its socket before its user was known", refusal);
    else
        snprintf(text, sizeof text, CANNOT_TELL, uv_strerror(status));
    /* A plugin tries again for as long as it runs. */
    if (strcmp(text, loop->last_refusal) != 0)
        plw_loop_log(loop, text);
    memcpy(loop->last_refusal, text, sizeof text);
    return false;
}

bool plw_admits_client(plw_loop *loop, int accepted) {
    return admits(loop, accepted, plw_owner_of_client, "refused a program");
}

bool plw_loop_trusts_server(plw_loop *loop, int connected) {
    return admits(loop, connected, plw_owner_of_server, "said nothing to a listener");
}

int plw_admission_start(plw_loop *loop, int listening) {
    char text[sizeof loop->last_refusal];
    if (loop->options.users.are_all)
        return 0;
    int status = open_owners(loop);
    if (status == 0)
        status = plw_owners_try(loop->owners, listening);
    if (status == 0 || status == UV_EMFILE || status == UV_ENFILE)
        return status;
    snprintf(text, sizeof text, CANNOT_TELL, uv_strerror(status));
    plw_loop_log(loop, text);
    return UV_ENOTSUP;
}
