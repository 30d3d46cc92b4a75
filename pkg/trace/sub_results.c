#include "trace/sub_results.h"

#include <math.h>

/* The last row of a thread. Those of other threads may stand between it and its sub-results. */
struct thread_row {
    char *thread;
    struct buf label;
    size_t request;
    UT_hash_handle hh;
};

static bool is_first_under(const char *label, const struct buf *parent)
{
    return has_prefix(label, buf_text(parent)) && streq(label + parent->length, "-0");
}

void sub_results_note(struct sub_results *results, struct recording *recording, const char *thread,
                      const char *label)
{
    struct thread_row *last;

    HASH_FIND_STR(results->threads, thread, last);
    if (!last) {
        last = xcalloc(1, sizeof *last);
        last->thread = xstrdup(thread);
        HASH_ADD_KEYPTR(hh, results->threads, last->thread, strlen(last->thread), last);
    } else if (is_first_under(label, &last->label)) {
        recording->requests.items[last->request].time = NAN;
    }
    buf_clear(&last->label);
    buf_puts(&last->label, label);
    last->request = recording->requests.count - 1;
}

void sub_results_finish(struct sub_results *results, struct recording *recording)
{
    struct trace_points *requests = &recording->requests;
    struct thread_row *row = results->threads;
    size_t kept = 0;

    for (size_t i = 0; i < requests->count; i++)
        if (!isnan(requests->items[i].time))
            requests->items[kept++] = requests->items[i];
    if (kept < requests->count)
        buf_printf(&recording->source, ", with sub-results in place of the %zu rows that sum them up",
                   requests->count - kept);
    recording->rows -= requests->count - kept;
    requests->count = kept;

    HASH_CLEAR(hh, results->threads);
    for (struct thread_row *next; row; row = next) {
        next = row->hh.next;
        free(row->thread);
        buf_free(&row->label);
        free(row);
    }
}
