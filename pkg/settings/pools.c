#include "settings/pools.h"

#include <stdio.h>

#define MEBIBYTE 0x1p20

void pool_specs_free(struct pool_specs *specs)
{
    arena_free(specs->arena);
}

const struct pool_spec *pool_spec_named(const struct pool_specs *specs, const char *name)
{
    for (size_t i = 0; i < specs->count; i++)
        if (streq(specs->items[i].name, name))
            return &specs->items[i];
    return NULL;
}

struct pool_terms pool_terms_for(const struct pool_spec *spec, const char *key)
{
    for (size_t i = 0; i < spec->term_count; i++)
        if (has_prefix(key, spec->terms[i].namespace) && key[strlen(spec->terms[i].namespace)] == '/')
            return spec->terms[i];
    return (struct pool_terms){.namespace = "", .limit = INFINITY};
}

struct time_text format_quantity(double amount)
{
    static const char *const UNITS[] = {"Mi", "Gi", "Ti"};
    struct time_text text;
    double quantity = amount / 1000, large = quantity / MEBIBYTE;
    size_t unit = 0;

    for (; large >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++)
        large /= 1024;
    if (large >= 1)
        snprintf(text.text, sizeof text.text, "%.5g%s", large, UNITS[unit]);
    else
        snprintf(text.text, sizeof text.text, "%.10g", quantity);
    return text;
}
