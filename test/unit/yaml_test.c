#include "unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/text_file.h"
#include "base/yaml.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static cJSON *read_bytes(const char *bytes, size_t length, struct err *err)
{
    char path[32];
    int fd = memfd_create("yaml", 0);
    assert_int_equal(write(fd, bytes, length), length);
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    cJSON *documents = yaml_read_file(path, err);
    close(fd);
    return documents;
}

static void expect_tree(const char *bytes, size_t length, const char *want)
{
    struct err err;
    cJSON *documents = read_bytes(bytes, length, &err);
    if (!documents)
        fail_msg("%s", err.text);
    char *json = json_finish(documents);
    assert_string_equal(json, want);
    free(json);
}

static void expect_error(const char *bytes, size_t length, const char *want)
{
    struct err err;
    assert_null(read_bytes(bytes, length, &err));
    if (!strstr(err.text, want))
        fail_msg("\"%s\" lacks \"%s\"", err.text, want);
}

TEST(scalars_keep_their_spelling)
{
    expect_tree(BYTES("a: 010\nb: true\nc: ~\nd:\ne: 'null'\n"),
                "[{\"a\":\"010\",\"b\":\"true\",\"c\":null,\"d\":null,\"e\":\"null\"}]");
    expect_tree(BYTES("---\n# nothing\n---\n- 1\n---\nx\n"), "[[\"1\"],\"x\"]");
    expect_tree(BYTES(""), "[]");
    expect_tree(BYTES("{\n\t\"a\": \"\\ud83d\\ude00\\/\\\\ud83d\"\n}"), "[{\"a\":\"\U0001f600/\\\\ud83d\"}]");
}

TEST(own_keys_beat_merged_ones_and_earlier_merges_beat_later)
{
    expect_tree(
        BYTES("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- <<: [*a, *b]\n  x: 3\n"),
        "[[{\"x\":\"1\",\"y\":\"1\"},{\"y\":\"2\",\"z\":\"2\"},{\"z\":\"2\",\"y\":\"1\",\"x\":\"3\"}]]");
    expect_tree(BYTES("- <<: &a {x: 1}\n- *a\n- &a 2\n- *a\n"),
                "[[{\"x\":\"1\"},{\"x\":\"1\"},\"2\",\"2\"]]");
}

TEST(the_later_of_two_values_stays_as_in_kubectl)
{
    expect_tree(BYTES("a: 1\nb: 2\na: 3\n"), "[{\"b\":\"2\",\"a\":\"3\"}]");
    expect_tree(BYTES("a: own\n<<: {a: merged}\n"), "[{\"a\":\"merged\"}]");
    expect_tree(BYTES("'<<': {a: b}\n"), "[{\"<<\":{\"a\":\"b\"}}]");
}

TEST(json_values_may_follow_each_other)
{
    expect_tree(BYTES("{\"a\":1}{\"b\":2}\n\t{}\n---\nc: 3\n"),
                "[{\"a\":\"1\"},{\"b\":\"2\"},{},{\"c\":\"3\"}]");
}

TEST(encodings_and_line_ends_do_not_matter)
{
    const char *want = "[{\"a\":\"\U0001f600\"}]";
    expect_tree(BYTES("\xef\xbb\xbf"
                      "a: \U0001f600\r\n"),
                want);
    expect_tree(BYTES("\xff\xfe"
                      "a\0:\0 \0\x3d\xd8\0\xde\r\0\n\0"),
                want);
    expect_tree(BYTES("\xfe\xff\0a\0:\0 \xd8\x3d\xde\0\0\r"), want);
    expect_tree(BYTES("\xef\xbb\xbf{\"a\": \"\\ud83d\\ude00\"}\r\n"), want);
    expect_tree(BYTES("a\n---\n\xef\xbb\xbf"
                      "b\n"),
                "[\"a\",\"b\"]");
}

TEST(members_know_their_line)
{
    struct err err;
    cJSON *documents = read_bytes(BYTES("a: 1\r\n---\r\nb:\r\n  c: &c\r\n    d: 1\r\n  <<: *c\r\n"), &err);
    const cJSON *second = cJSON_GetArrayItem(documents, 1);
    assert_int_equal(yaml_line(JSON_AT(second, "b")), 3);
    assert_int_equal(yaml_line(JSON_AT(second, "b", "c")), 4);
    assert_int_equal(yaml_line(JSON_AT(second, "b", "d")), 5);
    cJSON_Delete(documents);
}

TEST(errors_name_line_and_cause)
{
    expect_error(BYTES("a:\n\tb: 1\n"), "line 2: YAML is indented with spaces");
    expect_error(BYTES("a: &x [*x]\n"), "line 1: the alias *x");
    expect_error(BYTES("a: {{ .Values.a }}\n"), "unrendered template");
    expect_error(BYTES("a: 1\n<<: 2\n"), "line 2: << takes a mapping");
    expect_error(BYTES("a: 1\nb: caf\xe9 x\n"), "line 2: invalid");
    expect_error(BYTES("a: \"\\0\"\n"), "NUL");
    expect_error(BYTES("a: [1,\n"), "line 2");
    expect_error(BYTES("{\"a\": \"\\ud83d\\ude00\\n\"}\n{\"a\": 1}\n{\"a\": ]}"), "line 3");
    expect_error(BYTES("a\0:\0 \0b\0"), "UTF-16 without a byte-order mark");
    expect_error(BYTES("PK\3\4\0\0"), "not text");
    expect_error(BYTES("\xff\xfe"
                       "a\0\x3d\xd8"),
                 "not text");
}

TEST(limits_refuse_bombs)
{
    struct buf text = {0};
    for (int i = 0; i < 100000; i++)
        buf_puts(&text, "[");
    expect_error(text.data, text.length, "deeper than the limit");

    buf_clear(&text);
    buf_puts(&text, "- &a0 x\n");
    for (int i = 1; i < 40; i++)
        buf_printf(&text, "- &a%d [*a%d, *a%d]\n", i, i - 1, i - 1);
    expect_error(text.data, text.length, "aliases expand past the limit");

    buf_clear(&text);
    buf_puts(&text, "- &a0 x\n");
    for (int i = 1; i < 200; i++)
        buf_printf(&text, "- &a%d [*a%d]\n", i, i - 1);
    expect_error(text.data, text.length, "deeper than the limit");
    buf_free(&text);
}

TEST(file_errors_name_the_path)
{
    struct err err;
    assert_null(yaml_read_file("/nonexistent/a.yaml", &err));
    assert_string_equal(err.text, "/nonexistent/a.yaml: No such file or directory");
    assert_null(yaml_read_file("/", &err));
    assert_string_equal(err.text, "/: Is a directory");
    assert_null(text_read_file("/dev/zero", 1, &err));
    assert_string_equal(err.text, "/dev/zero: larger than the limit of 1 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_keep_their_spelling),
        cmocka_unit_test(own_keys_beat_merged_ones_and_earlier_merges_beat_later),
        cmocka_unit_test(the_later_of_two_values_stays_as_in_kubectl),
        cmocka_unit_test(json_values_may_follow_each_other),
        cmocka_unit_test(encodings_and_line_ends_do_not_matter),
        cmocka_unit_test(members_know_their_line),
        cmocka_unit_test(errors_name_line_and_cause),
        cmocka_unit_test(limits_refuse_bombs),
        cmocka_unit_test(file_errors_name_the_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
