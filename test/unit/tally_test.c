/* How the answers of a round of scrapes are counted. */
#include "unit.h"

#include "stats/tally.h"

static struct scrape_context context;
static const struct scrape_target TARGET = {&context, "shop-private.default"};

static bool judge(struct tally *tally, int status, const char *content_type)
{
    struct scrape_reply reply = {
        .status = status, .content_type = {content_type, strlen(content_type)}, .body = {"", 0}};
    struct pod_stat stat;
    return tally_judge(tally, &TARGET, NULL, &reply, &stat);
}

TEST(a_sample_grows_with_the_pods_up_to_16)
{
    static const size_t rows[][2] = {{0, 0}, {3, 3}, {5, 4}, {10, 7}, {100, 14}, {100000, 16}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_int_equal(sample_size(rows[i][0]), rows[i][1]);
}

/* An empty body is a valid message that says "no load", so only its type tells a stranger's answer apart. */
TEST(an_empty_page_of_another_type_is_no_idle_pod)
{
    struct tally tally = {0};
    assert_true(judge(&tally, 200, SCRAPE_CONTENT_TYPE));
    assert_false(judge(&tally, 200, "text/plain"));
    assert_non_null(strstr(tally.error, "Content-Type"));
    tally_clear(&tally);
}

TEST(a_mesh_is_blamed_only_if_every_failure_is_a_sidecars)
{
    struct tally tally = {0};
    judge(&tally, 503, "");
    judge(&tally, 502, "");
    assert_true(tally_blames_mesh(&tally, &context));
    judge(&tally, 404, "");
    assert_false(tally_blames_mesh(&tally, &context));
    tally_clear(&tally);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_grows_with_the_pods_up_to_16),
        cmocka_unit_test(an_empty_page_of_another_type_is_no_idle_pod),
        cmocka_unit_test(a_mesh_is_blamed_only_if_every_failure_is_a_sidecars),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
