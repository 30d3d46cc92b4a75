#include "unit.h"

#include "stats/exposition.h"

struct reading {
    struct arena arena;
    struct prom_series selector;
    struct selection found;
    struct err err;
    bool ok;
};

static void read_page(struct reading *reading, const char *selector, const char *text, size_t piece,
                      bool openmetrics)
{
    struct exposition page = {
        .selections = &reading->found, .selection_count = 1, .openmetrics = openmetrics};
    size_t length = strlen(text);

    *reading = (struct reading){.found.selector = &reading->selector, .ok = true};
    assert_true(prom_series_read(&reading->selector, &selector, &reading->arena, &reading->err));
    for (size_t at = 0; reading->ok && at < length; at += MIN(piece, length))
        reading->ok = exposition_feed(&page, text + at, MIN(piece, length - at), &reading->err);
    reading->ok = reading->ok && exposition_finish(&page, &reading->err);
    exposition_free(&page);
}

static void reading_free(struct reading *reading)
{
    selection_clear(&reading->found);
    arena_free(reading->arena);
}

/* Wants "SUM of COUNT", or an error, however the bytes are cut. */
static void expect(const char *selector, const char *text, bool openmetrics, const char *want)
{
    static const size_t pieces[] = {SIZE_MAX, 1, 7};

    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        struct reading reading;
        char *got;

        read_page(&reading, selector, text, pieces[i], openmetrics);
        got = reading.ok ? xasprintf("%g of %zu%s", selection_sum(&reading.found), reading.found.count,
                                     reading.found.counter ? ", a counter" : "")
                         : xstrdup(reading.err.text);
        if (!streq(got, want))
            fail_msg("%s on \"%.200s\" gave \"%s\", not \"%s\"", selector, text, got, want);
        free(got);
        reading_free(&reading);
    }
}

struct row {
    const char *selector, *text, *want;
};

TEST(the_text_format)
{
    static const struct row rows[] = {
        {"a", "a 1\n", "1 of 1"},
        {"a", "", "0 of 0"},
        {"a", "a_limit 9\nba 9\na_x{b=\"a\"} 9\n# a 9\n# HELP a a 9\nA 9\n", "0 of 0"},
        {"a", "a{x=\"1\"} 1.5\nb 9\na{x=\"2\",} 2.5e+01\n", "26.5 of 2"},
        {"a", "\n \t a \t{ x = \"1\" } \t 2 \t -1700000000000 \n\n", "2 of 1"},
        {"a", "a{}3\n", "3 of 1"},
        {"a",
         "\xef\xbb\xbf"
         "a 1\r\n\r\na{x=\"1\"} 2",
         "3 of 2"},
        {"a", "a NaN\n", "nan of 1"},
        {"a", "a +Inf\n", "inf of 1"},
        {"a", "b NaN\nb_bucket{le=\"+Inf\"} 1\na -1E-2\n", "-0.01 of 1"},
        {"a", "# EOF\na 1\n", "1 of 1"},
        {"a", "# TYPE a counter\na 1\n", "1 of 1, a counter"},
        {"a_total", "# TYPE a counter\n# TYPE a_total gauge\na_total 1\n", "1 of 1"},
        {"a{x=\"1\"}", "a{x=\"1\",y=\"2\"} 1\na{x=\"11\"} 2\na{xx=\"1\"} 4\na{y=\"x=\\\"1\\\"\"} 8\n",
         "1 of 1"},
        {"a{x!=\"1\"}", "a{x=\"1\"} 1\na{x=\"2\"} 2\na 4\n", "6 of 2"},
        {"a{x=\"\"}", "a{x=\"1\"} 1\na 4\n", "4 of 1"},
        {"a{x=\"} 9 # \\\"\\\\\\n\"}", "a{x=\"} 9 # \\\"\\\\\\n\"} 1\na{x=\"} 9 # \\\"\\\\\\\\n\"} 2\n",
         "1 of 1"},
        {"a{x=\"C:\\\\d\"}", "a{x=\"C:\\d\"} 1\n", "1 of 1"},
        {"{\"a.b\",\"c.d\"=\"\u00e9\"}", "{\"a.b\",\"c.d\"=\"\u00e9\"} 1\n{\"a.b\"} 2\n", "1 of 1"},
        {"a", "{\"a\"} 1\n", "1 of 1"},
        {"a", "b 1 2 3\n#TYPE\ta counter\na 1\n", "1 of 1, a counter"},
        {"a", "b{broken 9\na 1\n", "1 of 1"},
        {"a", "<!DOCTYPE html>\n", "line 1: expected a metric name before \"<!DOCTYPE html>\""},
        {"a", "{\"status\":\"ok\"}", "line 1: expected a comma or } before \":\"ok\"}\""},
        {"a", "Hello world!\n", "line 1: \"world!\" is not a number"},
        {"a", "b 1\na\n", "line 2: the value is missing"},
        {"a", "a 0,5\n", "line 1: \"0,5\" is not a number"},
        {"a", "a 1 2 3\n", "line 1: \"3\" follows the value"},
        {"a", "a{x=\"1} 1\n", "line 1: a quote is not closed"},
        {"a", "a{x=\"1\\", "line 1: a quote is not closed"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect(rows[i].selector, rows[i].text, false, rows[i].want);
}

TEST(openmetrics)
{
    static const struct row rows[] = {
        {"a_total", "# TYPE a counter\na_total 2 1.5e9\na_created 99\n# EOF\n", "2 of 1, a counter"},
        {"a", "a 2 # {id=\"x y\"} 9 1.5\na{x=\"1\"} 1 7 # {} 9\n# EOF", "3 of 2"},
        {"a", "a{x=\"1\"} 9 100\na{x=\"1\"} 2 101\n# EOF\n", "2 of 1"},
        {"a", "a 0.7\n", "the page is OpenMetrics, but does not end with # EOF"},
        {"a", "# EOF\na 1\n", "the page is OpenMetrics, but does not end with # EOF"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect(rows[i].selector, rows[i].text, true, rows[i].want);
}

TEST(each_limit_is_an_error_that_names_it)
{
    struct buf text = {0};
    struct reading reading;

    buf_printf(&text, "# HELP b %*s\nb{x=\"%*s\"} 1\na 2\n", EXPOSITION_LINE_MAX, "", EXPOSITION_LINE_MAX,
               "");
    expect("a", text.data, false, "2 of 1");
    expect("b", text.data, false, "line 2 is longer than 16 KiB");

    buf_clear(&text);
    for (int i = 0; i <= EXPOSITION_SERIES_MAX; i++)
        buf_printf(&text, "a{x=\"%d\"} 1\n", i);
    expect("a{x!=\"0\"}", text.data, false, "4096 of 4096");
    expect("a", text.data, false, "line 4097: more than 4096 series of a match");

    buf_clear(&text);
    buf_printf(&text, "#%*s", EXPOSITION_SIZE_MAX, "");
    read_page(&reading, "a", text.data, 1 << 16, false);
    assert_string_equal(reading.err.text, "the page is larger than 8 MiB");
    reading_free(&reading);
    buf_free(&text);
}

TEST(counters_grow_series_by_series)
{
    static const struct {
        const char *before, *after;
        double want;
    } rows[] = {
        {"a 10\n", "a 25\n", 15},
        {"a 10\n", "a 10\n", 0},
        {"a 10\n", "a 3\n", 0},
        {"a{x=\"1\"} 1000\na{x=\"2\"} 50\n", "a{x=\"2\"} 2\na{x=\"1\"} 1005\n", 5},
        {"a{x=\"1\"} 1000\na{x=\"2\"} 50\n", "a{x=\"1\"} 1005\n", 5},
        {"a{x=\"1\"} 10\n", "a{x=\"1\"} 11\na{x=\"2\"} 1e9\n", 1},
        {"a{x=\"1\",y=\"2\"} 10\na{x=\"2\",y=\"1\"} 90\n", "a{y=\"1\",x=\"2\"} 91\na{y=\"2\",x=\"1\"} 12\n",
         3},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct reading before, after;

        read_page(&before, "a", rows[i].before, SIZE_MAX, false);
        read_page(&after, "a", rows[i].after, SIZE_MAX, false);
        double growth = selection_advance(&after.found, &before.found).ahead;
        if (growth != rows[i].want)
            fail_msg("row %zu grew by %g", i, growth);
        reading_free(&before);
        reading_free(&after);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_format),
        cmocka_unit_test(openmetrics),
        cmocka_unit_test(each_limit_is_an_error_that_names_it),
        cmocka_unit_test(counters_grow_series_by_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
