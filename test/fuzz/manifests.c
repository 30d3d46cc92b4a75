/* YAML, in any encoding, as kpad check reads it. */
#include "check/effective.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct manifests manifests = {0};
    struct err err = {0};

    if (manifests_read(&manifests, as_file(data, size), &err)) {
        manifests_review(&manifests, nowhere());
        for (const struct workload *workload = manifests.workloads; workload; workload = workload->next)
            effective_print(nowhere(), &manifests, workload, true);
    } else {
        assert(*err.text);
    }
    manifests_free(&manifests);
    return 0;
}
