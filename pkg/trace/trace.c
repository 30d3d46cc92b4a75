#include "trace/trace.h"

bool trace_options_add_signals(struct trace_options *options, const struct signal_list *list, struct err *err)
{
    for (size_t i = 0; list && i < list->count; i++) {
        const struct signal_spec *signal = &list->items[i];
        bool known = signal_is_of_requests(signal);

        options->scales_on_rps |= signal->kind == SIGNAL_IS_RPS;
        for (size_t k = 0; k < options->signal_count; k++)
            known |= streq(options->signals[k]->name, signal->name);
        if (known)
            continue;
        if (options->signal_count == TRACE_LISTED_LIMIT)
            return err_set(err, "there are more than %d signals in all", TRACE_LISTED_LIMIT);
        options->signals[options->signal_count++] = signal;
    }
    return true;
}

void trace_free(struct trace *trace)
{
    for (size_t i = 0; i < trace->listed_count; i++) {
        free(trace->listed[i].name);
        free(trace->listed[i].totals);
    }
    free(trace->seconds);
    free(trace->requests);
    buf_free(&trace->description);
    buf_free(&trace->warnings);
    *trace = (struct trace){0};
}
