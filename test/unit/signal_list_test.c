#include "notes.h"

#include "base/quantity.h"
#include "settings/signals.h"

#define SIGNALS AUTOSCALING_PREFIX "signals"

TEST(quantities_are_those_of_kubernetes)
{
    static const struct {
        const char *text;
        double want;
    } good[] = {{"2", 2},        {"700m", 0.7}, {"1500000n", 0.0015}, {"1e3", 1000}, {"1.5Gi", 0x3p29},
                {"128M", 128e6}, {"1E", 1e18},  {"1Ei", 0x1p60},      {".5", 0.5}};
    static const char *const bad[] = {"",    "m",    " 1",  "1 ",  "1K",    "1mi",
                                      "1GB", "0x10", "inf", "NaN", "1e999", "1,5"};
    double value;

    for (size_t i = 0; i < COUNT_OF(good); i++)
        if (!parse_quantity(good[i].text, &value) || value != good[i].want)
            fail_msg("misread \"%s\"", good[i].text);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (parse_quantity(bad[i], &value))
            fail_msg("accepted \"%s\"", bad[i]);
}

TEST(lists_are_read_as_people_type_them)
{
    static const char *const kinds[] = {"gauge", "rate", "cpu", "memory", "concurrency", "rps"};
    static const struct {
        const char *text, *want;
    } rows[] = {
        {"v:use=0.7; rate(v:tokens_total)=900; cpu=70%; rps=50",
         "gauge v:use 0.7|rate rate(v:tokens_total) 900|cpu cpu 70%|rps rps 50|"},
        {"", ""},
        {" a = 1 ;; b=2;\r\n c=3\n", "gauge a 1|gauge b 2|gauge c 3|"},
        {"CPU=500m;Memory = 80 %;Concurrency=4", "cpu cpu 0.5|memory memory 80%|concurrency concurrency 4|"},
        {"memory=1Gi; bytes=2k", "memory memory 1073741824|gauge bytes 2000|"},
        {"Rate ( a { m = \"x\" , } ) = 1e2", "rate rate(a{m=\"x\"}) 100|"},
        {"a{m=\"x;y=}\",n!=\"\\\"\\n\"}=1", "gauge a{m=\"x;y=}\",n!=\"\\\"\\n\"} 1|"},
        {"a{m=\"x\"}=1; a{m=\"y\"}=2; a{}=3", "gauge a{m=\"x\"} 1|gauge a{m=\"y\"} 2|gauge a 3|"},
        {"cpu{}=1; rate=2; cpu=3", "gauge cpu{} 1|gauge rate 2|cpu cpu 3|"},
        {"{\"a.b\", \"c.d\"=\"e\"}=1", "gauge {\"a.b\",\"c.d\"=\"e\"} 1|"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct err err;
        struct signal_list *list = signal_list_parse(rows[i].text, &err);
        struct buf got = {0};

        buf_puts(&got, list ? "" : err.text);
        for (size_t k = 0; list && k < list->count; k++) {
            const struct signal_spec *signal = &list->items[k];

            buf_printf(&got, "%s %s %.10g%s|", kinds[signal->kind], signal->name, signal->target,
                       signal->of_request ? "%" : "");
        }
        assert_string_equal(buf_text(&got), rows[i].want);
        buf_free(&got);
        signal_list_free(list);
    }
}

TEST(a_signal_is_found_by_any_spelling_of_its_name)
{
    struct err err;
    struct signal_list *list = signal_list_parse("a=1; rate(a{m=\"x\"})=1; cpu=1", &err);

    assert_true(signal_is_called(&list->items[1], " RATE( a{ m=\"x\" } ) "));
    assert_true(signal_is_called(&list->items[2], "CPU"));
    assert_false(signal_is_called(&list->items[2], "cpu{}"));
    assert_false(signal_is_called(&list->items[0], "rate(a)"));
    assert_false(signal_is_called(&list->items[0], "a b"));
    signal_list_free(list);
}

static void expect_findings(struct pairs annotations, const char *want)
{
    struct cluster_settings *cluster = cluster_settings_new();
    struct buf notes = {0};

    settings_check_annotations(cluster, annotations, NOTE_IN(&notes));
    cluster_settings_free(cluster);
    expect_notes(&notes, want);
}

TEST(each_mistake_is_named)
{
    static const struct {
        const char *text, *want;
    } rows[] = {
        {"a=1; b", "error: " SIGNALS ": in \"b\": expected = and what one pod should carry"},
        {"a=", "the target \"\" is not a number"},
        {"a=0", "above 0"},
        {"a=-1", "above 0"},
        {"a=NaN", "\"NaN\" is not a number"},
        {"a=0,7", "\"0,7\" is not a number"},
        {"a=1, b=2", "put ; between signals"},
        {"a=70%", "only cpu and memory take a percentage"},
        {"memory=512", "such as 512Mi"},
        {"memory=512m", "such as 512Mi"},
        {"=1", "expected a metric name"},
        {"a-b=1", "expected = and what one pod should carry, after a"},
        {"a{m=x}=1", "expected a value in double quotes"},
        {"a{m='x'}=1", "expected a value in double quotes"},
        {"a{m=\"x}=1", "a quote is not closed"},
        {"a{m=\"x\"=1", "expected a comma or }"},
        {"a{m=~\"x.*\"}=1", "regular expressions are not supported"},
        {"{m=\"x\"}=1", "the metric has no name"},
        {"rate(a[1m])=1", "takes no range"},
        {"rate(a=1", "rate( is not closed"},
        {"sum(a)=1", "the only function is rate()"},
        {"a=1; a{}=2", "a is listed twice"},
        {"a=1;b=1;c=1;d=1;e=1;f=1;g=1;h=1;i=1", "more than 8 signals"},
        {"tokens_total=9", "did you mean rate(tokens_total)?"},
        {"cpu=70", "did you mean cpu=70%?"},
        {"vllm:kv_cache_usage_perc=70", "did you mean 0.7?"},
        {"vllm:kv_cache_usage_perc=0.7; rate(tokens_total)=900; cpu=70%; rps=50", ""},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_findings(PAIRS({SIGNALS, rows[i].text}), rows[i].want);
}

TEST(a_page_is_never_asked_for_through_queue_proxy_or_with_a_forged_request)
{
    static const char *const ports[] = {"8012", "8013", "8112", "8022", "0", "65536", "http"};
    static const char *const paths[] = {"", "metrics", "/a b", "/a\r\nHost: b", "http://elsewhere/", "/a#b"};

    for (size_t i = 0; i < COUNT_OF(ports); i++)
        expect_findings(PAIRS({SIGNALS, "a=1"}, {SIGNALS "-port", ports[i]}), "is not a port other than");
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        expect_findings(PAIRS({SIGNALS, "a=1"}, {SIGNALS "-path", paths[i]}), "is not a URL path");
    expect_findings(PAIRS({SIGNALS, "a=1"}, {SIGNALS "-port", "8002"}, {SIGNALS "-path", "/m?format=text"}),
                    "");
    expect_findings(PAIRS({SIGNALS, "cpu=1"}, {SIGNALS "-port", "8002"}), "signals-port has no effect");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_those_of_kubernetes),
        cmocka_unit_test(lists_are_read_as_people_type_them),
        cmocka_unit_test(a_signal_is_found_by_any_spelling_of_its_name),
        cmocka_unit_test(each_mistake_is_named),
        cmocka_unit_test(a_page_is_never_asked_for_through_queue_proxy_or_with_a_forged_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
