#include "net/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

/* How long peers get to take their leave when the loop stops. */
#define GRACE_MS 1500
#define RESERVED_DESCRIPTORS 64
#define STARTING_DESCRIPTORS 10

void plw_system_random(void *bytes, size_t size) {
    if (uv_random(NULL, NULL, bytes, size, 0, NULL) != 0)
        abort();
}

uv_loop_t *plw_loop_uv(plw_loop *loop) {
    return &loop->uv;
}

plw_ms plw_loop_now(plw_loop *loop) {
    uv_update_time(&loop->uv);
    return uv_now(&loop->uv);
}

void plw_loop_log(plw_loop *loop, const char *text) {
    loop->options.on_event(loop->options.user,
                           &(plw_event){.kind = PLW_EVENT_LOG, .text = plw_str_from(text)});
}

int plw_socket_of(const uv_tcp_t *tcp) {
    uv_os_fd_t socket;
    return uv_fileno((const uv_handle_t *)tcp, &socket) == 0 ? socket : -1;
}

void plw_lend_buffer(uv_handle_t *stream, size_t suggested, uv_buf_t *buffer) {
    plw_loop *loop = ((connection *)stream->data)->loop;
    (void)suggested;
    *buffer = uv_buf_init(loop->read_buffer, sizeof loop->read_buffer);
}

static void on_deadline(uv_timer_t *timer) {
    plw_loop *loop = timer->data;
    plw_loop_pump(loop, plw_machine_advance(loop->machine, plw_loop_now(loop)));
}

static void perform(plw_loop *loop, const plw_output *output) {
    connection *target = plw_map_get(&loop->by_link, PLW_KEY_OF(output->link));
    if (target)
        target->kind->perform(target, output);
    else if (output->kind == PLW_OUTPUT_REQUEST || output->kind == PLW_OUTPUT_CONNECT)
        plw_http_request(loop, output);
}

void plw_loop_pump(plw_loop *loop, plw_status status) {
    plw_output output;
    plw_event event;
    loop->exhausted |= status == PLW_ERR_MEMORY;
    /* Handlers call the machine again. What that adds is drained by the outermost call. */
    if (loop->pumping)
        return;
    loop->pumping = true;
    for (;;) {
        /* What an exhausted machine says may lack a part. */
        if (!loop->exhausted && plw_machine_next_output(loop->machine, &output))
            perform(loop, &output);
        else if (plw_machine_next_event(loop->machine, &event))
            loop->options.on_event(loop->options.user, &event);
        else
            break;
    }
    loop->pumping = false;

    plw_ms deadline = plw_machine_deadline(loop->machine);
    plw_ms now = uv_now(&loop->uv);
    if (deadline == PLW_NEVER)
        uv_timer_stop(&loop->deadline);
    else
        uv_timer_start(&loop->deadline, on_deadline, deadline > now ? deadline - now : 0, 0);
    if (loop->exhausted || (loop->stopping && !loop->connections))
        uv_stop(&loop->uv);
}

bool plw_connection_add(connection *added) {
    if (!plw_map_put(&added->loop->by_link, PLW_KEY_OF(added->link), added))
        return false;
    DL_APPEND(added->loop->connections, added);
    return true;
}

static void set_held(connection *self, size_t bytes) {
    self->loop->held = self->loop->held - self->held + bytes;
    self->held = bytes;
}

void plw_connection_hold(connection *self, size_t bytes) {
    plw_loop *loop = self->loop;
    bool grows = bytes > self->held;
    set_held(self, bytes);
    while (grows && loop->held > plw_machine_config(loop->machine)->max_total) {
        connection *largest = self;
        for (connection *each = loop->connections; each; each = each->next)
            largest = each->held > largest->held ? each : largest;
        set_held(largest, 0);
        plw_loop_log(loop, "all peers together have too much waiting; dropped the one with most");
        largest->kind->shed(largest);
    }
}

void plw_connection_deliver(connection *from, plw_input input) {
    plw_loop *loop = from->loop;
    input.link = from->link;
    plw_loop_pump(loop, plw_machine_receive(loop->machine, &input, plw_loop_now(loop)));
}

void plw_connection_forget(connection *gone) {
    plw_loop *loop = gone->loop;
    set_held(gone, 0);
    if (gone->prev)
        DL_DELETE(loop->connections, gone);
    if (plw_map_get(&loop->by_link, PLW_KEY_OF(gone->link)) == gone)
        plw_map_remove(&loop->by_link, PLW_KEY_OF(gone->link));
}

void plw_connection_remove(connection *gone) {
    plw_connection_forget(gone);
    if (!plw_map_get(&gone->loop->by_link, PLW_KEY_OF(gone->link)))
        plw_connection_deliver(gone,
                               (plw_input){.kind = PLW_INPUT_CLOSED, .code = gone->refusal_status});
}

static void wind_up_all(plw_loop *loop, bool now) {
    for (connection *each = loop->connections, *next; each; each = next) {
        next = each->next;
        each->kind->wind_up(each, now);
    }
}

static void on_grace_over(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

/* Not inside plw_loop_stop, whose caller may be a handler with outputs still to be pumped. */
static void begin_grace(uv_timer_t *timer) {
    wind_up_all(timer->data, false);
    uv_timer_start(timer, on_grace_over, GRACE_MS, 0);
}

void plw_loop_stop(plw_loop *loop) {
    if (loop->stopping)
        return;
    loop->stopping = true;
    plw_listeners_close(loop);
    uv_timer_start(&loop->grace, begin_grace, 0, 0);
    plw_loop_pump(loop, plw_machine_stop(loop->machine, plw_loop_now(loop)));
}

static int first_reserved_descriptor(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur > INT_MAX)
        return INT_MAX;
    int count = (int)limit.rlim_cur;
    return count - (count / 4 < RESERVED_DESCRIPTORS ? count / 4 : RESERVED_DESCRIPTORS);
}

/* libuv gives no descriptor back, so this takes a duplicate. If that is a reserved one, it moves to
 * the place that has just come free. */
int plw_loop_take_socket(plw_loop *loop, uv_tcp_t *tcp, uv_close_cb on_closed) {
    int socket = fcntl(plw_socket_of(tcp), F_DUPFD_CLOEXEC, 0);
    uv_close((uv_handle_t *)tcp, on_closed);
    int moved = socket >= loop->first_reserved ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (socket < 0)
        plw_loop_log(loop, "dropped an upgrade, for want of a descriptor");
    if (moved < 0)
        return socket;
    close(socket);
    return moved;
}

/* libuv aborts if it cannot make its first pipe. */
static bool has_descriptors(int count) {
    int taken = count ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    bool has_all = !count || (taken >= 0 && has_descriptors(count - 1));
    if (taken >= 0)
        close(taken);
    return has_all;
}

plw_loop *plw_loop_new(plw_machine *machine, const plw_loop_options *options) {
    struct sigaction on_broken_pipe;
    if (!machine || !options || !options->on_event) {
        errno = EINVAL;
        return NULL;
    }
    /* Or a peer that leaves during a write would end the program. */
    if (sigaction(SIGPIPE, NULL, &on_broken_pipe) == 0 && on_broken_pipe.sa_handler == SIG_DFL)
        signal(SIGPIPE, SIG_IGN);
    plw_loop *loop = has_descriptors(STARTING_DESCRIPTORS) ? calloc(1, sizeof *loop) : NULL;
    int status = loop ? uv_loop_init(&loop->uv) : -errno;
    if (!loop || status != 0) {
        free(loop);
        errno = -status;
        return NULL;
    }
    loop->owners = -1;
    loop->machine = machine;
    loop->options = *options;
    loop->first_reserved = first_reserved_descriptor();
    uv_timer_init(&loop->uv, &loop->deadline);
    uv_timer_init(&loop->uv, &loop->grace);
    loop->deadline.data = loop->grace.data = loop;
    return loop;
}

bool plw_loop_run(plw_loop *loop) {
    uv_timer_start(&loop->deadline, on_deadline, 0, 0);
    /* Referenced, so that the loop goes on while the machine waits for nothing. */
    if (!loop->stopping)
        uv_timer_start(&loop->grace, on_grace_over, UINT64_MAX, 0);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    return !loop->exhausted;
}

void plw_loop_free(plw_loop *loop) {
    if (!loop)
        return;
    /* From here on nothing that the machine says is carried out. */
    loop->pumping = true;
    plw_listeners_close(loop);
    wind_up_all(loop, true);
    uv_close((uv_handle_t *)&loop->deadline, NULL);
    uv_close((uv_handle_t *)&loop->grace, NULL);
    while (uv_run(&loop->uv, UV_RUN_DEFAULT)) {
    }
    uv_loop_close(&loop->uv);
    if (loop->owners >= 0)
        close(loop->owners);
    plw_map_free(&loop->by_link);
    free(loop);
}
