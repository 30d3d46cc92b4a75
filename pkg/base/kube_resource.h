/* Where the API server keeps one kind. The client and the objects share it, and know nothing of each other.
 */
#pragma once

struct kube_resource {
    const char *api_version; /* "v1", "apps/v1" */
    const char *kind, *plural;
};
