#include "check.h"

#include "plugwire/internal/generated.h"
#include "plugwire/internal/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 20000

static void comparison_is_exact(void) {
    static const char *const ascending[] = {"-1e400",
                                            "-10",
                                            "-9.99",
                                            "-1e-400",
                                            "0",
                                            "1e-99999999999999999999",
                                            "0.1",
                                            "0.10000000000000000001",
                                            "9007199254740992",
                                            "9007199254740993",
                                            "1e99999999999999999999"};
    for (size_t i = 0; i < COUNT(ascending); i++)
        for (size_t k = 0; k < COUNT(ascending); k++)
            CU_ASSERT_EQUAL(
                plw_number_compare(plw_str_from(ascending[i]), plw_str_from(ascending[k])),
                (i > k) - (i < k));
    CU_ASSERT_EQUAL(plw_number_compare(PLW_STR("-0.0e5"), PLW_STR("0")), 0);
    CU_ASSERT_EQUAL(plw_number_compare(PLW_STR("120.50"), PLW_STR("0.001205E+5")), 0);
}

static void integers_are_told_by_value(void) {
    static const char *const integers[] = {"0",     "-0.0",   "1.0",   "1e2",
                                           "1.5e1", "100e-2", "1e400", "0e-9"};
    static const char *const fractions[] = {"0.5", "1e-1", "1.0000000000000000000001", "101e-2"};
    for (size_t i = 0; i < COUNT(integers); i++)
        CU_ASSERT(plw_number_is_integer(plw_str_from(integers[i])));
    for (size_t i = 0; i < COUNT(fractions); i++)
        CU_ASSERT_FALSE(plw_number_is_integer(plw_str_from(fractions[i])));
}

static void integers_fit_up_to_the_edge(void) {
    char buffer[PLW_NUMBER_BUFFER];
    int64_t small = 0;
    uint64_t large = 0;
    CU_ASSERT(plw_number_to_int(PLW_STR("-9223372036854775808"), &small) && small == INT64_MIN);
    CU_ASSERT(plw_number_to_int(PLW_STR("9.223372036854775807e18"), &small) && small == INT64_MAX);
    CU_ASSERT_FALSE(plw_number_to_int(PLW_STR("9223372036854775808"), &small));
    CU_ASSERT_FALSE(plw_number_to_int(PLW_STR("-9223372036854775809"), &small));
    CU_ASSERT(plw_number_to_uint(PLW_STR("18446744073709551615"), &large) && large == UINT64_MAX);
    CU_ASSERT(plw_number_to_uint(PLW_STR("-0"), &large) && large == 0);
    CU_ASSERT_FALSE(plw_number_to_uint(PLW_STR("18446744073709551616"), &large));
    CU_ASSERT_FALSE(plw_number_to_uint(PLW_STR("1e99999999999"), &large));
    CHECK_TEXT(plw_number_from_int(buffer, INT64_MIN), "-9223372036854775808");
}

static void doubles_never_become_infinity_or_zero(void) {
    double value = 0;
    CU_ASSERT_FALSE(plw_number_to_double(PLW_STR("1e309"), &value));
    CU_ASSERT_FALSE(plw_number_to_double(PLW_STR("1e-400"), &value));
    CU_ASSERT(plw_number_to_double(PLW_STR("5e-324"), &value) && value > 0);
}

static void a_far_digit_breaks_a_tie(void) {
    char *text = (char *)repeated("", "9007199254740993.", "0", 2000).data;
    double value = 0;
    CU_ASSERT(plw_number_to_double(plw_str_from(text), &value) && value == 9007199254740992.0);
    text[strlen(text) - 1] = '1';
    CU_ASSERT(plw_number_to_double(plw_str_from(text), &value) && value == 9007199254740994.0);
}

static void doubles_are_spelt_plainly(void) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},           {-0.0, "-0"},
                 {0.1, "0.1"},       {-19.99, "-19.99"},
                 {100, "100"},       {1e20, "100000000000000000000"},
                 {1e21, "1e21"},     {0.000001, "0.000001"},
                 {1.5e-7, "1.5e-7"}, {0.1 + 0.2, "0.30000000000000004"}};
    char buffer[PLW_NUMBER_BUFFER];
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(plw_number_from_double(buffer, cases[i].value), cases[i].text);
}

static void random_doubles_read_back(void) {
    for (int i = 0; i < ROUNDS; i++) {
        char buffer[PLW_NUMBER_BUFFER + 1];
        uint64_t bits = next_random();
        double value;
        double ours = 0;
        memcpy(&value, &bits, sizeof value);
        if (!isfinite(value))
            continue;
        plw_str text = plw_number_from_double(buffer, value);
        buffer[text.size] = '\0';
        CU_ASSERT(strtod(buffer, NULL) == value && plw_number_to_double(text, &ours) &&
                  ours == value);
    }
}

/* Any bits, a short decimal, a float, or a power of two or ten and its neighbours. */
static double random_double(void) {
    char text[PLW_NUMBER_BUFFER];
    uint64_t bits = next_random();
    double value = (float)(bits >> 40) / 4096;
    switch (next_random() % 5) {
    case 0:
        return value;
    case 1:
        return (double)(bits % 100000000) / 1000;
    case 2:
        bits = (bits >> 52 << 52) + bits % 3 - 1;
        break;
    case 3:
        snprintf(text, sizeof text, "1e%d", (int)(bits % 630) - 322);
        value = strtod(text, NULL);
        memcpy(&bits, &value, sizeof bits);
        bits += next_random() % 3 - 1;
        break;
    default:
        break;
    }
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void doubles_take_the_fewest_digits_that_printf_needs(void) {
    for (int i = 0; i < ROUNDS; i++) {
        char buffer[PLW_NUMBER_BUFFER];
        char printed[PLW_NUMBER_BUFFER];
        double value = random_double();
        if (!isnormal(value))
            continue;
        int digits = 15;
        do
            snprintf(printed, sizeof printed, "%.*g", digits++, value);
        while (strtod(printed, NULL) != value);
        CU_ASSERT_EQUAL(
            plw_number_compare(plw_number_from_double(buffer, value), plw_str_from(printed)), 0);
    }
}

static void the_reader_rounds_as_strtod_does(void) {
    for (int i = 0; i < ROUNDS; i++) {
        char text[64];
        plw_reader reader;
        double value = random_double();
        /* Odd integers above 2^53 are exact ties. */
        if (i % 4 == 0 || !isnormal(value))
            snprintf(text, sizeof text, "%llu.0",
                     (unsigned long long)(next_random() >> i / 4 % 16));
        else
            snprintf(text, sizeof text, "%.*g", 1 + (int)(next_random() % 21), value);
        plw_arena_reset(arena);
        bool taken = plw_read_begin(&reader, plw_str_from(text), arena) &&
                     plw_read_double(&reader, &value, NULL) && plw_read_end(&reader);
        CU_ASSERT(taken ? value == strtod(text, NULL) : isinf(strtod(text, NULL)));
    }
}

static void integers_of_each_length_survive(void) {
    for (int i = 0; i < ROUNDS; i++) {
        char buffer[PLW_NUMBER_BUFFER];
        char printed[PLW_NUMBER_BUFFER];
        plw_reader reader;
        int64_t back = 0;
        int64_t value = (int64_t)(next_random() >> (1 + i % 63)) * (i % 2 ? 1 : -1);
        snprintf(printed, sizeof printed, "%lld", (long long)value);
        CHECK_TEXT(plw_number_from_int(buffer, value), printed);
        plw_arena_reset(arena);
        CU_ASSERT(plw_read_begin(&reader, plw_str_from(printed), arena) &&
                  plw_take_int(&reader, reader.at, &back, NULL) && back == value);
    }
}

CU_TestInfo tests[] = {TEST(comparison_is_exact),
                       TEST(integers_are_told_by_value),
                       TEST(integers_fit_up_to_the_edge),
                       TEST(doubles_never_become_infinity_or_zero),
                       TEST(a_far_digit_breaks_a_tie),
                       TEST(doubles_are_spelt_plainly),
                       TEST(random_doubles_read_back),
                       TEST(doubles_take_the_fewest_digits_that_printf_needs),
                       TEST(the_reader_rounds_as_strtod_does),
                       TEST(integers_of_each_length_survive),
                       CU_TEST_INFO_NULL};
