#include "net/owner.h"

#include <uv.h>

#ifdef __linux__
#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

/* In every network namespace. */
#define LOOPBACK_INTERFACE 1

typedef union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

int plw_owners_open(void) {
    int owners = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    /* Once connected, it takes messages from the kernel alone. */
    struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
    if (owners >= 0 && connect(owners, (struct sockaddr *)&kernel, sizeof kernel) == 0)
        return owners;
    int error = uv_translate_sys_error(errno);
    if (owners >= 0)
        close(owners);
    return error;
}

static void spell(const address *given, uint32_t *words, uint16_t *port) {
    if (given->any.sa_family == AF_INET6)
        memcpy(words, &given->v6.sin6_addr, sizeof given->v6.sin6_addr);
    else
        words[0] = given->v4.sin_addr.s_addr;
    *port = given->any.sa_family == AF_INET6 ? given->v6.sin6_port : given->v4.sin_port;
}

/* The socket at `near` that is connected to `far`. Failing that, the one that listens there. */
static int look_up(int owners, const address *near, const address *far,
                   struct inet_diag_msg *found) {
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } question = {{.nlmsg_len = sizeof question,
                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                   .nlmsg_flags = NLM_F_REQUEST},
                  {.sdiag_family = (uint8_t)near->any.sa_family,
                   .sdiag_protocol = IPPROTO_TCP,
                   .id = {.idiag_if = LOOPBACK_INTERFACE,
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr head;
        union {
            struct inet_diag_msg socket;
            struct nlmsgerr failure;
        } as;
    } answer = {0};
    spell(near, question.body.id.idiag_src, &question.body.id.idiag_sport);
    spell(far, question.body.id.idiag_dst, &question.body.id.idiag_dport);
    /* The kernel answers within the call that asks. */
    if (send(owners, &question, sizeof question, 0) < 0 ||
        recv(owners, &answer, sizeof answer, 0) < 0)
        return uv_translate_sys_error(errno);
    if (answer.head.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return answer.as.failure.error < 0 ? uv_translate_sys_error(-answer.as.failure.error)
                                           : UV_EPROTO;
    *found = answer.as.socket;
    return 0;
}

static int find_owner(int owners, int socket, bool may_listen, uid_t *user) {
    address ours = {0};
    address theirs = {0};
    struct inet_diag_msg found = {0};
    if (getsockname(socket, &ours.any, &(socklen_t){sizeof ours}) != 0 ||
        getpeername(socket, &theirs.any, &(socklen_t){sizeof theirs}) != 0)
        return errno == ENOTCONN ? UV_ENOENT : uv_translate_sys_error(errno);
    int status = look_up(owners, &theirs, &ours, &found);
    /* Without an inode a socket is closed, or not yet accepted. Its user may then be given as 0,
     * which must not pass for root. */
    if (status == 0 && !found.idiag_inode && may_listen)
        status = look_up(owners, &theirs, &(address){0}, &found);
    if (status == 0 && ((!found.idiag_inode && !found.idiag_uid) ||
                        (found.idiag_state == TCP_LISTEN && !may_listen)))
        status = UV_ENOENT;
    *user = found.idiag_uid;
    return status;
}

int plw_owners_try(int owners, int listening) {
    address ours = {0};
    struct inet_diag_msg found;
    if (getsockname(listening, &ours.any, &(socklen_t){sizeof ours}) != 0)
        return uv_translate_sys_error(errno);
    int status = look_up(owners, &ours, &(address){0}, &found);
    /* That is the answer of a kernel without its module tcp_diag. */
    return status == UV_ENOENT ? UV_ENOTSUP : status;
}
#else
int plw_owners_open(void) {
    return UV_ENOTSUP;
}

static int find_owner(int owners, int socket, bool may_listen, uid_t *user) {
    (void)owners, (void)socket, (void)may_listen, (void)user;
    return UV_ENOTSUP;
}

int plw_owners_try(int owners, int listening) {
    (void)owners, (void)listening;
    return UV_ENOTSUP;
}
#endif

int plw_owner_of_client(int owners, int accepted, uid_t *user) {
    return find_owner(owners, accepted, false, user);
}

int plw_owner_of_server(int owners, int connected, uid_t *user) {
    return find_owner(owners, connected, true, user);
}
