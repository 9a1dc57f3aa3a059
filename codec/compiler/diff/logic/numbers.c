/* Numbers: bounds, multiples and excluded values, on exact decimals. All are scaled to integers by
 * one power of ten. */
#include "diff/logic/theories.h"

#include <gmp.h>
#include <stdlib.h>
#include <string.h>

#define MAX_EXPONENT 5000

/* DIGITS times ten to the power `exponent`. */
typedef struct decimal {
    const char *digits;
    long exponent;
} decimal;

typedef struct problem {
    const formula *literals;
    long scale; /* One decimal place more than any literal has. */
    bool has_low;
    bool has_high;
    mpz_t low; /* Both are inclusive. */
    mpz_t high;
    mpz_t step; /* The least common multiple of all divisors; 0 if there is none. */
} problem;

static decimal decimal_of(plw_str number) {
    buffer digits = {0};
    long places = 0;
    size_t at = 0;
    for (bool in_fraction = false; at < number.size && !strchr("eE", number.data[at]); at++) {
        places += in_fraction;
        in_fraction |= number.data[at] == '.';
        if (number.data[at] != '.')
            buffer_char(&digits, number.data[at]);
    }
    plw_str rest = {number.data + at, number.size - at};
    long power = rest.size ? strtol(format("%.*s", SPAN(rest)) + 1, NULL, 10) : 0;
    budget_spend(number.size);
    bool extreme = power < -MAX_EXPONENT || power > MAX_EXPONENT;
    return (decimal){buffer_text(&digits), extreme ? MAX_EXPONENT + 1 : power - places};
}

static void read_scaled(mpz_t out, plw_str number, long scale) {
    decimal parts = decimal_of(number);
    mpz_t power;
    mpz_init(power);
    mpz_ui_pow_ui(power, 10, (unsigned long)(parts.exponent + scale));
    mpz_set_str(out, parts.digits, 10);
    mpz_mul(out, out, power);
    mpz_clear(power);
}

static plw_str spelt(const mpz_t scaled, long scale) {
    char *digits = mpz_get_str(pool_alloc(mpz_sizeinbase(scaled, 10) + 2), 10, scaled);
    bool negative = digits[0] == '-';
    const char *padded = format("%0*d%s", (int)scale + 1, 0, digits + negative);
    size_t point = strlen(padded) - (size_t)scale;
    size_t start = strspn(padded, "0") < point ? strspn(padded, "0") : point - 1;
    size_t end = strlen(padded);
    while (end > point && padded[end - 1] == '0')
        end--;
    return plw_str_from(format("%s%.*s%s%.*s", negative ? "-" : "", (int)(point - start),
                               padded + start, end > point ? "." : "", (int)(end - point),
                               padded + point));
}

/* False if the number has too large an exponent. */
static bool widen_scale(long *scale, plw_str number) {
    long exponent = decimal_of(number).exponent;
    if (1 - exponent > *scale)
        *scale = 1 - exponent;
    return labs(exponent) <= MAX_EXPONENT;
}

static bool find_scale(problem *task) {
    formula_list parts = conjuncts_of(task->literals);
    bool usable = true;
    for (size_t i = 0; i < parts.count; i++) {
        const formula *part = parts.items[i];
        if (part->op != F_LISTED)
            usable &= widen_scale(&task->scale, part->number);
        for (size_t k = 0; part->op == F_LISTED && k < part->values.count; k++)
            usable &= widen_scale(&task->scale, part->values.items[k]->text);
    }
    return usable;
}

static void add_literal(problem *task, const formula *literal) {
    mpz_t number;
    mpz_init(number);
    read_scaled(number, literal->number, task->scale);
    if (literal->op == F_MULTIPLE) {
        if (!literal->negated)
            mpz_lcm(task->step, mpz_sgn(task->step) ? task->step : number, number);
    } else if (!literal->negated) {
        mpz_add_ui(number, number, literal->op == F_ABOVE);
        if (!task->has_low || mpz_cmp(number, task->low) > 0)
            mpz_set(task->low, number);
        task->has_low = true;
    } else {
        mpz_sub_ui(number, number, literal->op == F_AT_LEAST);
        if (!task->has_high || mpz_cmp(number, task->high) < 0)
            mpz_set(task->high, number);
        task->has_high = true;
    }
    mpz_clear(number);
}

/* Whether the multiples of `step` all are multiples of something that they must not be. */
static bool is_ruled_out(const problem *task, const mpz_t step) {
    formula_list parts = conjuncts_of(task->literals);
    bool ruled_out = false;
    mpz_t divisor;
    mpz_init(divisor);
    for (size_t i = 0; i < parts.count && !ruled_out; i++) {
        if (parts.items[i]->op == F_MULTIPLE && parts.items[i]->negated) {
            read_scaled(divisor, parts.items[i]->number, task->scale);
            ruled_out = mpz_divisible_p(step, divisor);
        }
    }
    mpz_clear(divisor);
    return ruled_out;
}

static bool is_in_range(const problem *task, const mpz_t number) {
    return (!task->has_low || mpz_cmp(number, task->low) >= 0) &&
           (!task->has_high || mpz_cmp(number, task->high) <= 0);
}

static solution try_number(const problem *task, const mpz_t number) {
    if (!is_in_range(task, number))
        return IMPOSSIBLE;
    budget_spend((uint64_t)task->scale);
    solution tried = scalar_solution(PLW_NUMBER, spelt(number, task->scale));
    return holds(task->literals, tried.value) ? tried : IMPOSSIBLE;
}

/* Tries the multiples of `step` in the range, from those nearest to zero outwards. */
static solution scan(const problem *task, const mpz_t step) {
    solution result = IMPOSSIBLE;
    if (is_ruled_out(task, step))
        return result;
    mpz_t up;
    mpz_t down;
    mpz_inits(up, down, NULL);
    if (task->has_low && mpz_sgn(task->low) > 0)
        mpz_cdiv_q(up, task->low, step);
    else if (task->has_high && mpz_sgn(task->high) < 0)
        mpz_fdiv_q(up, task->high, step);
    mpz_mul(up, up, step);
    mpz_sub(down, up, step);
    while ((is_in_range(task, up) || is_in_range(task, down)) &&
           !settles(&result, try_number(task, up)) && !settles(&result, try_number(task, down))) {
        mpz_add(up, up, step);
        mpz_sub(down, down, step);
    }
    mpz_clears(up, down, NULL);
    return result;
}

/* Steps of 1, 0.5, 0.1, 0.05 and so on. The last is finer than any literal, so if the range is
 * more than a point, it has a multiple that nothing excludes. */
static solution scan_ever_finer(problem *task) {
    solution result = IMPOSSIBLE;
    mpz_ui_pow_ui(task->step, 10, (unsigned long)task->scale);
    for (bool halve = true; mpz_sgn(task->step) && !settles(&result, scan(task, task->step));
         halve = !halve)
        mpz_fdiv_q_ui(task->step, task->step, halve ? 2 : 5);
    return result;
}

/* GMP's own would abort. */
static void *reallocate(void *memory, size_t size, size_t new_size) {
    (void)size;
    void *moved = realloc(memory, new_size);
    if (!moved)
        out_of_memory();
    return moved;
}

static void *allocate(size_t size) {
    return reallocate(NULL, 0, size);
}

solution solve_number(const formula *literals) {
    formula_list parts = conjuncts_of(literals);
    problem task = {.literals = literals, .scale = 1};
    if (!find_scale(&task))
        return (solution){.obstacle = "a number has too large an exponent"};
    mp_set_memory_functions(allocate, reallocate, NULL);
    mpz_inits(task.low, task.high, task.step, NULL);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i]->op != F_LISTED)
            add_literal(&task, parts.items[i]);
    solution result = mpz_sgn(task.step) ? scan(&task, task.step) : scan_ever_finer(&task);
    mpz_clears(task.low, task.high, task.step, NULL);
    return result;
}
