/* A list of signals. Each that is accepted has a usable target, and a name that finds it again. */
#include "settings/signals.h"

#include <math.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    struct err err;
    struct signal_list *list = signal_list_parse(text, &err);

    for (size_t i = 0; list && i < list->count; i++) {
        assert(list->items[i].target > 0 && isfinite(list->items[i].target));
        assert(signal_is_called(&list->items[i], list->items[i].name));
    }
    signal_list_free(list);
    free(text);
    return 0;
}
