/* A pool's ledger, as it comes out of its Lease, and whatever is then made of it. */
#include "fuzz.h"

#include "pool/allocate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    struct ledger ledger, again;
    struct err err;

    if (ledger_decode(&ledger, text, &err)) {
        pool_allocate(&(struct pool_spec){.size = 16000, .name = "fuzz"}, &ledger, 1000);

        char *written = ledger_encode(&ledger);

        if (!ledger_decode(&again, written, &err))
            abort();
        ledger_free(&again);
        free(written);
    }
    ledger_free(&ledger);
    free(text);
    return 0;
}
