#include "trace/date_order.h"

#include <math.h>

#include "trace/cells.h"

/* Each spelling with the day first, and with the month first. */
#define BOTH_ORDERS(mark, clock) "%d" mark "%m" mark "%Y" clock, "%m" mark "%d" mark "%Y" clock

static const char *const SPELLINGS[][2] = {
    {BOTH_ORDERS("/", " %H:%M:%S")}, {BOTH_ORDERS("/", " %H:%M")},     {BOTH_ORDERS("/", " %I:%M:%S %p")},
    {BOTH_ORDERS("/", " %I:%M %p")}, {BOTH_ORDERS("/", ", %H:%M:%S")}, {BOTH_ORDERS("/", ", %I:%M:%S %p")},
    {BOTH_ORDERS("-", " %H:%M:%S")}, {BOTH_ORDERS("-", " %H:%M")},
};

/* NAN if the cell is not a date in that format. */
static double time_as(const char *cell, const char *format)
{
    struct trace_options options = {.time_format = format};
    double seconds;

    return cell_time(cell, (struct notation){.options = &options}, NULL, &seconds) ? seconds : NAN;
}

static const char *const *spelling_of(const char *cell)
{
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (!isnan(time_as(cell, SPELLINGS[i][0])) || !isnan(time_as(cell, SPELLINGS[i][1])))
            return SPELLINGS[i];
    return NULL;
}

const char *date_order_format(const struct csv_reader *at, size_t column)
{
    const char *const *orders = NULL, *format = NULL;
    bool order_matters = false;
    struct csv_reader reader;

    csv_reader_init(&reader, at->rest, at->delimiter);
    while (!format && csv_reader_next(&reader)) {
        const char *cell = csv_reader_cell(&reader, column);

        if (row_is_blank(&reader))
            continue;
        if (!orders && !(orders = spelling_of(cell)))
            break;

        double day_first = time_as(cell, orders[0]), month_first = time_as(cell, orders[1]);

        if (!isnan(day_first) != !isnan(month_first))
            format = orders[isnan(day_first) ? 1 : 0];
        order_matters |= islessgreater(day_first, month_first);
    }
    csv_reader_free(&reader);
    return format || !orders || order_matters ? format : orders[0];
}
