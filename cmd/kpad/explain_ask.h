/* Puts one question to the daemon in this pod, and to the other replicas. */
#pragma once

#include "base/json.h"

/* `address` is the daemon's, on loopback. The caller owns the answer. */
cJSON *ask_daemon(const char *address, const char *path, struct err *err);

struct peer_question {
    const char *path;
    bool (*concerns)(void *arg, const char *pod);
    void (*answered)(void *arg, cJSON *answer); /* takes the answer */
    void *arg;
};

/* Asks each other holder of a bucket that the question concerns. Returns false if one of them gave no answer,
 * and has then printed why. */
bool ask_peers(const char *address, const struct peer_question *question);
