#include "unit.h"

#include "base/mem.h"
#include "net/proxy.h"

TEST(no_proxy_is_read_as_go_reads_it)
{
    static const struct {
        const char *no_proxy, *url;
        bool direct;
    } rows[] = {
        {"", "https://kubernetes.default.svc", false},
        {"*.svc,*.cluster.local", "https://kubernetes.default.svc", true},
        {"other, * ", "https://10.96.0.1", true},
        {" API.Example.com ", "https://api.EXAMPLE.com:6443", true},
        {"example.com", "https://api.example.com", true},
        {"example.com", "https://myexample.com", false},
        {".example.com", "https://api.example.com", true},
        {".example.com", "https://example.com", false},
        {"*.example.com", "https://example.com", false},
        {"example.com:443", "https://example.com", true},
        {"example.com:443", "https://example.com:6443", false},
        {"10.96.0.0/12", "https://10.111.0.1", true},
        {"10.96.0.0/12", "https://10.112.0.1", false},
        {"10.96.0.1", "https://10.96.0.1:443", true},
        {"10.96.0.1:6443", "https://10.96.0.1", false},
        {"0.1", "https://10.96.0.1", false},
        {"0.0.0.0/0", "https://example.com", false},
        {"fd00::/8", "https://[fd00:10::1]", true},
        {"fd00:0::1", "https://[fd00::1]", true},
        {"[fd00::1]:443", "https://[fd00::1]", true},
        {"[fd00::1]:80", "https://[fd00::1]", false},
        {",:443,[,/,10.0.0.0/99,10.0.0.0/x", "https://10.0.0.0", false},
        {"", "https://localhost:6443", true},
        {"", "https://127.9.0.1", true},
        {"", "https://[::1]", true},
    };
    clearenv();
    setenv("HTTPS_PROXY", "proxy:3128", true);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        setenv("NO_PROXY", rows[i].no_proxy, true);
        if (!streq(proxy_for(rows[i].url), rows[i].direct ? "" : "proxy:3128"))
            fail_msg("%s with NO_PROXY=%s", rows[i].url, rows[i].no_proxy);
    }
}

TEST(the_scheme_picks_the_variable_and_upper_case_wins)
{
    clearenv();
    setenv("ALL_PROXY", "all", true);
    setenv("HTTP_PROXY", "plain", true);
    assert_string_equal(proxy_for("http://example.com"), "plain");
    assert_string_equal(proxy_for("https://example.com"), "");
    setenv("https_proxy", "lower", true);
    assert_string_equal(proxy_for("https://example.com"), "lower");
    setenv("HTTPS_PROXY", "upper", true);
    assert_string_equal(proxy_for("https://example.com"), "upper");
    setenv("no_proxy", "example.com", true);
    assert_string_equal(proxy_for("https://example.com"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_proxy_is_read_as_go_reads_it),
        cmocka_unit_test(the_scheme_picks_the_variable_and_upper_case_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
