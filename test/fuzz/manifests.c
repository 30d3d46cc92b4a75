/* YAML, in any encoding, as kpad check reads it. */
#include "check/effective.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct manifests manifests = {0};
    struct err err = {0};

    bool read = manifests_read(&manifests, as_file(data, size), &err);

    manifests_review(&manifests, nowhere());
    assert(read || (*err.text && manifests.errors > 0));
    for (const struct workload *workload = manifests.workloads; workload; workload = workload->next)
        effective_print(nowhere(), &manifests, workload, true);
    for (const struct remark *remark = manifests.remarks; remark; remark = remark->next)
        assert(*remark->message && (remark->line > 0 || remark->unreadable));
    manifests_free(&manifests);
    return 0;
}
