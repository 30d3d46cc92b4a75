/* Members that nobody reads are left out of items, wherever the stream is cut. */
#include "unit.h"

#include "kube/splitter.h"

static bool collect(void *items, const char *text, size_t length)
{
    buf_append(items, text, length);
    buf_puts(items, "\n");
    return true;
}

static void assert_items(bool in_list, const char *stream, const char *expected)
{
    static const char *const UNREAD[] = {"managedFields", "template", NULL};
    size_t length = strlen(stream);

    for (size_t piece = 1; piece <= length; piece++) {
        struct splitter splitter;
        struct buf items = {0};

        splitter_init(&splitter, in_list, 1000);
        splitter.unread = UNREAD;
        for (size_t at = 0; at < length; at += piece)
            splitter_feed(&splitter, stream + at, MIN(piece, length - at), collect, &items);
        assert_string_equal(buf_text(&items), expected);
        splitter_free(&splitter);
        buf_free(&items);
    }
}

TEST(in_a_list)
{
    assert_items(true,
                 "{\"items\":[{\"metadata\":{\"managedFields\":[{\"k:{\\\"a\\\"]\":{}}],\"name\":\"a\\\\\"}},"
                 "{\"spec\":{\"template\":{\"template\":{}},\"replicas\":2}}]}",
                 "{\"metadata\":{\"managedFields\":null,\"name\":\"a\\\\\"}}\n"
                 "{\"spec\":{\"template\":null,\"replicas\":2}}\n");
}

TEST(in_an_event)
{
    assert_items(false, "{\"object\":{\"metadata\":{\"managedFields\":[{}]}}}\n{\"object\":{}}",
                 "{\"object\":{\"metadata\":{\"managedFields\":null}}}\n{\"object\":{}}\n");
}

TEST(texts_and_other_names_stay)
{
    assert_items(false, "{\"template\":\"\\\"template\\\":{\",\"mytemplate\":{\"a\":[]}}",
                 "{\"template\":\"\\\"template\\\":{\",\"mytemplate\":{\"a\":[]}}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_a_list),
        cmocka_unit_test(in_an_event),
        cmocka_unit_test(texts_and_other_names_stay),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
