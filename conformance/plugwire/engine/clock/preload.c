/* Speeds up the clocks of each process that it is preloaded into, and shortens its waits alike.
 *
 * PLUGWIRE_CLOCK has the speed, and the nanosecond of CLOCK_MONOTONIC from which it holds. So all
 * of a testee's processes and the runner tell the same time, and share no state.
 */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

/* The function that ours of that name stands before. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *next;                                                             \
        next ? next : (next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                        \
    })

/* Nanoseconds. A wait that is meant to be endless overflows 64 bits. */
typedef __int128 span;

enum {
    SECOND = 1000000000,
    MICROSECOND = 1000
};

static int64_t speed = 1, origin;

__attribute__((constructor)) static void begin(void) {
    char *given = getenv("PLUGWIRE_CLOCK");
    int64_t wanted = given ? strtoll(given, &given, 10) : 0;
    if (wanted > 0) {
        origin = strtoll(given, NULL, 10);
        speed = wanted;
    }
}

static span span_of(const struct timespec *time) {
    return (span)time->tv_sec * SECOND + time->tv_nsec;
}

static struct timespec *put(span value, struct timespec *time) {
    *time = (struct timespec){(time_t)(value / SECOND), (long)(value % SECOND)};
    return time;
}

static span real_now(clockid_t clock) {
    struct timespec now = {0};
    NEXT(clock_gettime)(clock, &now);
    return span_of(&now);
}

static span gained(void) {
    return (real_now(CLOCK_MONOTONIC) - origin) * (speed - 1);
}

/* Rounded up, since no wait may end early, and 0 often means never. */
static span shorter(span wait) {
    return wait > 0 ? (wait + speed - 1) / speed : wait;
}

static struct timespec *real_wait(const struct timespec *wait, struct timespec *room) {
    return wait ? put(shorter(span_of(wait)), room) : NULL;
}

static struct timespec *real_deadline(clockid_t clock, const struct timespec *deadline,
                                      struct timespec *room) {
    span now = real_now(clock);
    span left = deadline ? span_of(deadline) - now - gained() : 0;
    return deadline ? put(now + (left > 0 ? shorter(left) : 0), room) : NULL;
}

static struct timeval real_interval(struct timeval wait) {
    span microseconds = shorter((span)wait.tv_sec * 1000000 + wait.tv_usec);
    return (struct timeval){(time_t)(microseconds / 1000000), (long)(microseconds % 1000000)};
}

/* Where the call does not name its clock. The wall clock is decades ahead of the other. */
static clockid_t clock_of(const struct timespec *deadline) {
    return span_of(deadline) > real_now(CLOCK_REALTIME) / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

static struct itimerspec real_timer(const struct itimerspec *timer, int is_absolute) {
    struct itimerspec real;
    const struct timespec *first = &timer->it_value;
    real_wait(&timer->it_interval, &real.it_interval);
    real_wait(first, &real.it_value);
    if (is_absolute && span_of(first)) {
        real_deadline(clock_of(first), first, &real.it_value);
    }
    return real;
}

#define ROOM (&(struct timespec){0})

/* Telling the time */

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = NEXT(clock_gettime)(clock, time);
    int counts_work =
        clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    if (result == 0 && !counts_work) {
        put(span_of(time) + gained(), time);
    }
    return result;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    int result = NEXT(gettimeofday)(time, zone);
    struct timespec *now = put(real_now(CLOCK_REALTIME) + gained(), ROOM);
    *time = (struct timeval){now->tv_sec, now->tv_nsec / MICROSECOND};
    return result;
}

time_t time(time_t *copy) {
    time_t now = put(real_now(CLOCK_REALTIME) + gained(), ROOM)->tv_sec;
    return copy ? (*copy = now) : now;
}

/* Sleeping */

int nanosleep(const struct timespec *wait, struct timespec *left) {
    int result = NEXT(nanosleep)(real_wait(wait, ROOM), left);
    if (result != 0 && left) {
        put(span_of(left) * speed, left);
    }
    return result;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *wait,
                    struct timespec *left) {
    if (flags & TIMER_ABSTIME) {
        return NEXT(clock_nanosleep)(clock, flags, real_deadline(clock, wait, ROOM), left);
    }
    int result = NEXT(clock_nanosleep)(clock, flags, real_wait(wait, ROOM), left);
    if (result != 0 && left) {
        put(span_of(left) * speed, left);
    }
    return result;
}

int usleep(useconds_t microseconds) {
    return nanosleep(put((span)microseconds * MICROSECOND, ROOM), NULL);
}

unsigned sleep(unsigned seconds) {
    struct timespec left = {0};
    nanosleep(put((span)seconds * SECOND, ROOM), &left);
    return (unsigned)left.tv_sec;
}

/* Waiting for descriptors */

int poll(struct pollfd *all, nfds_t count, int ms) {
    return NEXT(poll)(all, count, (int)shorter(ms));
}

int ppoll(struct pollfd *all, nfds_t count, const struct timespec *wait, const sigset_t *mask) {
    return NEXT(ppoll)(all, count, real_wait(wait, ROOM), mask);
}

int select(int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *wait) {
    struct timeval real = wait ? real_interval(*wait) : (struct timeval){0};
    int result = NEXT(select)(count, in, out, odd, wait ? &real : NULL);
    if (wait) {
        span microseconds = ((span)real.tv_sec * 1000000 + real.tv_usec) * speed;
        *wait = (struct timeval){(time_t)(microseconds / 1000000), (long)(microseconds % 1000000)};
    }
    return result;
}

int pselect(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *wait,
            const sigset_t *mask) {
    return NEXT(pselect)(count, in, out, odd, real_wait(wait, ROOM), mask);
}

int epoll_wait(int set, struct epoll_event *events, int most, int ms) {
    return NEXT(epoll_wait)(set, events, most, (int)shorter(ms));
}

int epoll_pwait(int set, struct epoll_event *events, int most, int ms, const sigset_t *mask) {
    return NEXT(epoll_pwait)(set, events, most, (int)shorter(ms), mask);
}

int setsockopt(int socket, int level, int name, const void *value, socklen_t size) {
    struct timeval real;
    if (level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO) && value &&
        size == sizeof real) {
        real = real_interval(*(const struct timeval *)value);
        value = &real;
    }
    return NEXT(setsockopt)(socket, level, name, value, size);
}

/* Waiting for other threads */

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
    return NEXT(sem_clockwait)(semaphore, clock, real_deadline(clock, deadline, ROOM));
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *deadline) {
    return NEXT(pthread_cond_clockwait)(condition, mutex, clock,
                                        real_deadline(clock, deadline, ROOM));
}

/* dlsym may give an old version of this one, which is for another layout of the condition. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *deadline) {
    return pthread_cond_clockwait(condition, mutex, clock_of(deadline), deadline);
}

/* Rust's standard library waits through this. */
long syscall(long number, ...) {
    long words[6];
    struct timespec room;
    va_list given;
    va_start(given, number);
    for (int at = 0; at < 6; at++) {
        words[at] = va_arg(given, long);
    }
    va_end(given);
    int operation = number == SYS_futex ? (int)words[1] & FUTEX_CMD_MASK : -1;
    const struct timespec *limit = (const struct timespec *)words[3];
    if (operation == FUTEX_WAIT) {
        words[3] = (long)real_wait(limit, &room);
    } else if (operation == FUTEX_WAIT_BITSET && limit) {
        words[3] = (long)real_deadline(clock_of(limit), limit, &room);
    }
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* Timers */

int timerfd_settime(int timer, int flags, const struct itimerspec *wanted, struct itimerspec *old) {
    struct itimerspec real = real_timer(wanted, flags & TFD_TIMER_ABSTIME);
    return NEXT(timerfd_settime)(timer, flags, &real, old);
}

int setitimer(__itimer_which_t which, const struct itimerval *wanted, struct itimerval *old) {
    struct itimerval real;
    if (wanted && which == ITIMER_REAL) {
        real.it_interval = real_interval(wanted->it_interval);
        real.it_value = real_interval(wanted->it_value);
        wanted = &real;
    }
    return NEXT(setitimer)(which, wanted, old);
}

unsigned alarm(unsigned seconds) {
    struct itimerval old = {0};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = seconds}, &old);
    return (unsigned)(old.it_value.tv_sec * speed);
}
