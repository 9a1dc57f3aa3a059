/* A profile's target. Its input is a script. The first line is `host` or `plugin`, and `tight`
 * after that gives the machine very small limits. Each other line is a step, and a digit after its
 * word picks an earlier link or task than the latest. PLUGWIRE_FUZZ_TRACE=1 prints a replay.
 *
 *   request METHOD TARGET [BODY]   a peer's request on a new connection; `again` uses an idle one
 *   upgrade TARGET                 a WebSocket handshake
 *   prefer TEXT                    the Prefer header from now on
 *   stall, sent                    responses leave only on `sent`, and then at once again
 *   open, response STATUS [BODY]   the outcome of what the machine asked for
 *   close [STATUS]                 the end of a link
 *   text, binary, frame, event     a WebSocket message, a stdio frame or a server-sent event
 *   bytes                          a stream's bytes, with JSON's escapes
 *   submit JSON                    a typed call, with the struct that the JSON decodes to
 *   act LINE                       a driver's action
 *   wait MS, sleep MS              time that stops at each deadline, or that passes unseen
 *   repeat N                       the last step again
 *   stop, quit                     plw_machine_stop, or freeing the machine as it is
 *
 * fuzz/profiles/NAME.c adds a profile's own steps, and the lines that the mutator may insert. A new
 * profile needs that file, and a script for each role in fuzz/seeds/NAME/. */
#include "machines/owner.h"

#include <stdlib.h>
#include <string.h>

#define MOST_REPEATS 256
#define MOST_PHRASES 128
#define MOST_LAST_DEADLINES 1000

/* The first id is all 1s, the second all 2s, and so on, so a script can name them. */
static unsigned random_calls;

static void count_up(void *bytes, size_t size) {
    memset(bytes, (int)++random_calls, size);
}

static const role *role_of(plw_str script) {
    return script.size && script.data[0] == 'p' ? &fuzzed_profile.plugin : &fuzzed_profile.host;
}

static const verb *find_verb(const verb *each, plw_str word) {
    while (each && each->word && !plw_str_equal(word, plw_str_from(each->word)))
        each++;
    return each && each->word ? each : NULL;
}

static const char *as_reason(owner *self, plw_str text) {
    char *reason = plw_utf8_valid(text) ? plw_arena_copy(&self->scratch, text) : NULL;
    for (char *at = reason; at && *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            *at = ' ';
    return reason ? reason : "it failed";
}

static void run_step(owner *self, plw_str line) {
    owner_trace(self, "step", 0, line);
    plw_str word = plw_take_until(&line, ' ');
    step given = {0};
    if (word.size && word.data[word.size - 1] >= '0' && word.data[word.size - 1] <= '9')
        given.which = (size_t)(word.data[--word.size] - '0');
    const verb *own = find_verb(self->plays->verbs, word);
    const verb *found = own ? own : find_verb(common_verbs, word);
    if (!found)
        return;
    given.rest = plw_fuzz_copy(line);
    given.text = own ? as_reason(self, line) : NULL;
    found->run(self, given);
    plw_fuzz_release(given.rest);
    plw_arena_reset(&self->scratch);
}

/* False if the script ends in `quit`, which leaves all to plw_machine_free. */
static bool run_steps(owner *self, plw_str script) {
    plw_str last = PLW_STR("");
    uint64_t repeats_left = MOST_REPEATS;
    for (int count = 0; script.size && count < 2 * MOST_STEPS; count++) {
        plw_str line = plw_take_until(&script, '\n');
        if (plw_str_equal(line, PLW_STR("quit")))
            return false;
        if (!plw_fuzz_take_word(&line, PLW_STR("repeat"))) {
            run_step(self, last = line);
            continue;
        }
        /* A wait is many calls already. */
        for (uint64_t times = take_number(&line, repeats_left);
             times > 0 && last.size && last.data[0] != 'w'; times--, repeats_left--)
            run_step(self, last);
    }
    return true;
}

static void wind_up(owner *self) {
    self->stalls = false;
    owner_settle(self, plw_machine_stop(self->machine, self->now));
    for (int met = 0; plw_machine_deadline(self->machine) != PLW_NEVER; met++) {
        PLW_REQUIRE(met < MOST_LAST_DEADLINES, "a stopped machine comes to rest", PLW_STR(""));
        self->now = plw_machine_deadline(self->machine);
        owner_settle(self, plw_machine_advance(self->machine, self->now));
    }
    PLW_REQUIRE(!owner_link(self, LINK_ASKING | LINK_UPGRADING, 0),
                "a machine that has stopped leaves no request unanswered", PLW_STR(""));
    for (open_link *gone; (gone = owner_link(self, LINK_ANY, 0));)
        owner_close(self, gone, 0);
    PLW_REQUIRE(self->open_actions == 0, "every action is answered in the end", PLW_STR(""));
}

static void check_names(const plw_machine *machine,
                        const char *(*name_at)(const plw_machine *, size_t)) {
    for (size_t i = 0; name_at(machine, i); i++)
        PLW_REQUIRE(i == 0 || strcmp(name_at(machine, i), name_at(machine, i - 1)) != 0,
                    "a machine lists each action and event once", PLW_STR(""));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plw_str script = PLW_FUZZ_INPUT(data, size);
    owner self = {.plays = role_of(script), .now = 1000, .traces = getenv("PLUGWIRE_FUZZ_TRACE")};
    plw_str options = plw_take_until(&script, '\n');
    plw_config config = {.random = count_up};
    if (mentions(options, "tight"))
        config = (plw_config){count_up, .max_message = 400, .max_queued = 600, .max_peers = 2,
                              .max_calls = 2};
    random_calls = 0;
    self.machine = self.plays->create(&config, options);
    PLW_REQUIRE(self.machine, "a machine can be made", options);
    plw_arena_init(&self.scratch);
    /* Messages and lines wrap values that were at the limit. */
    self.scratch.max_depth += 16;
    if (size < 16) {
        check_names(self.machine, plw_machine_action_name);
        check_names(self.machine, plw_machine_event_name);
    }

    owner_settle(&self, plw_machine_advance(self.machine, self.now));
    if (self.plays->has_stream)
        owner_attach(&self, 1 + self.last_accepted++);
    if (run_steps(&self, script))
        wind_up(&self);

    plw_machine_free(self.machine);
    while (self.task_count)
        plw_fuzz_release(self.tasks[--self.task_count].text);
    plw_fuzz_release(self.prefer);
    plw_arena_free(&self.scratch);
    return 0;
}

/* The first line stays, since the steps were found for that machine. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static const plw_fuzz_phrase common[] = {
        {"wait 30", NULL},    {"wait 2500", NULL},   {"wait 16000", NULL}, {"wait 60000", NULL},
        {"sleep 5000", NULL}, {"sleep 50000", NULL}, {"close", NULL},      {"close1", NULL},
        {"stop", NULL},       {"quit", NULL},        {"repeat 3", NULL},   {"request GET /", NULL}};
    plw_fuzz_phrase phrases[MOST_PHRASES];
    plw_fuzz_grammar grammar = {&fuzzed_profile.codec, 1, MOST_STEPS, phrases,
                                sizeof common / sizeof *common};
    plw_str steps = PLW_FUZZ_INPUT(data, size);
    const role *plays = role_of(steps);
    plw_take_until(&steps, '\n');
    size_t first = size - steps.size;
    if (first == 0 || first >= capacity || data[first - 1] != '\n')
        return LLVMFuzzerMutate(data, size, capacity);

    memcpy(phrases, common, sizeof common);
    /* Twice, since they lead further than the common ones. */
    for (int round = 0; round < 2; round++)
        for (const plw_fuzz_phrase *each = plays->phrases;
             each->head && grammar.phrase_count < MOST_PHRASES; each++)
            phrases[grammar.phrase_count++] = *each;
    return first + plw_fuzz_mutate(&grammar, data + first, steps.size, capacity - first, seed);
}

PLW_FUZZ_CROSS_OVER(MOST_STEPS)
