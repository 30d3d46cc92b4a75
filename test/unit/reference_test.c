/* docs/settings.md has a true row for every setting. A missing row is printed, ready to paste. */
#include "unit.h"

#include <string.h>

#include "base/text_file.h"
#include "settings/table.h"

static void put_key(struct buf *row, const struct setting_key *key)
{
    const char *slash = key->name ? strchr(key->name, '/') : NULL;

    if (!key->name) {
        buf_puts(row, "| ");
        return;
    }
    buf_printf(row, "| `%s`%s ", slash && has_prefix(key->name, AUTOSCALING_PREFIX) ? slash + 1 : key->name,
               key->own ? " †" : "");
    if (key->legacy)
        buf_printf(row, "(`%s`) ", slash ? strchr(key->legacy, '/') + 1 : key->legacy);
}

static void put_values(struct buf *row, int setting, enum setting_place config, enum setting_place annotation)
{
    const struct setting_key *keys = setting_table[setting].keys;
    struct buf first = {0}, second = {0};

    setting_put_valid(&first, setting, keys[config].name ? config : annotation);
    setting_put_valid(&second, setting, keys[annotation].name ? annotation : config);
    buf_printf(row, "| %s ", buf_text(&first));
    if (!streq(buf_text(&first), buf_text(&second)))
        buf_printf(row, "(annotation: %s) ", buf_text(&second));
    buf_free(&first);
    buf_free(&second);
}

TEST(every_setting_is_in_the_reference)
{
    struct err err;
    char *page = text_read_file("docs/settings.md", 1, &err);
    int missing = 0;

    assert_non_null(page);
    for (int setting = 0; setting < ROW_COUNT; setting++) {
        const struct setting_row *facts = &setting_table[setting];
        enum setting_place config =
            facts->keys[IN_CONFIG_DEPLOYMENT].name ? IN_CONFIG_DEPLOYMENT : IN_CONFIG_AUTOSCALER;
        enum setting_place annotation = setting < SETTING_COUNT ? ON_REVISION : ON_SERVICE;
        struct buf row = {0};

        put_key(&row, &facts->keys[config]);
        put_key(&row, &facts->keys[annotation]);
        buf_printf(&row, facts->fallback ? "| `%s` " : "| %s", facts->fallback ? facts->fallback : "");
        put_values(&row, setting, config, annotation);
        buf_printf(&row, "| %s |\n", facts->meaning);
        if (!strstr(page, buf_text(&row))) {
            print_message("%s", buf_text(&row));
            missing++;
        }
        buf_free(&row);
    }
    free(page);
    assert_int_equal(missing, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_setting_is_in_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
