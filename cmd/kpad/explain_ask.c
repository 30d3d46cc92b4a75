#include "explain_ask.h"

#include <curl/curl.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"
#include "controller/peers.h"
#include "usage.h"

#define TIMEOUT_SECONDS 60L
#define CONNECT_SECONDS 5L
#define ANSWER_LIMIT ((size_t)512 << 20)
/* Replicas that have not met need a few round trips to the API server before they trust each other. */
#define INTRODUCTION_PATIENCE (10 * SECOND)
#define RETRY_MICROSECONDS 250000

/* `json` is NULL on failure. */
struct answer {
    cJSON *json;
    CURLcode result;
};

static void set_pem(CURL *easy, CURLoption option, const cJSON *text)
{
    struct curl_blob blob = {(void *)json_text(text), strlen(json_text(text)), CURL_BLOB_COPY};

    curl_easy_setopt(easy, option, &blob);
}

/* A replica's certificate names no host. It counts if the Lease has it, and no other does. */
static void show_pass(CURL *easy, const cJSON *introduction)
{
    set_pem(easy, CURLOPT_SSLCERT_BLOB, JSON_AT(introduction, "pass"));
    set_pem(easy, CURLOPT_SSLKEY_BLOB, JSON_AT(introduction, "pass"));
    set_pem(easy, CURLOPT_CAINFO_BLOB, JSON_AT(introduction, "trusted"));
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
}

/* `introduction` is NULL for the daemon in this pod. */
static struct answer ask(const char *address, const char *path, const cJSON *introduction, struct err *err)
{
    char *url = xasprintf("%s://%s%s", introduction ? "https" : "http", address, path);
    struct buf body = {.limit = ANSWER_LIMIT};
    CURL *easy = curl_easy_init();
    long status = 0;

    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, buf_write);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &body);
    if (introduction)
        show_pass(easy, introduction);

    struct answer answer = {.result = curl_easy_perform(easy)};

    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (answer.result != CURLE_OK)
        err_set(
            err, "no kpad answers at %s (%s)%s", address, curl_easy_strerror(answer.result),
            introduction
                ? ""
                : "; run this inside its pod, with kubectl exec, or give -n NAMESPACE to read the objects");
    else if (status != 200)
        err_set(err, "%s: %.*s", address, (int)strcspn(buf_text(&body), "\n"), buf_text(&body));
    else if (!(answer.json = json_parse(body.data, body.length, err)))
        err_prefix(err, "the answer from %s", address);
    curl_easy_cleanup(easy);
    buf_free(&body);
    free(url);
    return answer;
}

cJSON *ask_daemon(const char *address, const char *path, struct err *err)
{
    return ask(address, path, NULL, err).json;
}

/* Under TLS 1.3, a client learns that it was refused only when it next sends or receives. */
static bool is_distrust(CURLcode result)
{
    return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CONNECT_ERROR ||
           result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR || result == CURLE_GOT_NOTHING;
}

struct inquiry {
    const struct peer_question *question;
    msec deadline;
    cJSON *settled; /* has a member for each pod that needs no more asking */
    bool complete;
};

/* Returns false if the peer is to be asked again. */
static bool ask_peer(struct inquiry *inquiry, const cJSON *peer, const cJSON *introduction)
{
    const struct peer_question *question = inquiry->question;
    const char *pod = peer->string, *certificates_error = json_text(JSON_AT(introduction, "error"));
    struct err err;

    if (JSON_AT(inquiry->settled, pod) || !question->concerns(question->arg, pod))
        return true;

    struct answer answer = ask(json_text(peer), question->path, introduction, &err);

    if (is_distrust(answer.result) && clock_mono() < inquiry->deadline)
        return false;
    cJSON_AddTrueToObject(inquiry->settled, pod);
    if (answer.json) {
        question->answered(question->arg, answer.json);
    } else {
        fail("this answer lacks what the pod %s knows, so ask there too: %s%s%s", pod, err.text,
             *certificates_error ? "; " : "", certificates_error);
        inquiry->complete = false;
    }
    return true;
}

/* Returns false if there is to be another round. */
static bool ask_round(struct inquiry *inquiry, const char *address)
{
    struct err err;
    cJSON *introduction = ask_daemon(address, PEERS_PATH, &err);
    const cJSON *peer;
    bool over = true;

    if (!introduction) {
        fail("this answer lacks what other replicas know: %s", err.text);
        inquiry->complete = false;
    }
    cJSON_ArrayForEach (peer, JSON_AT(introduction, "addresses"))
        over &= ask_peer(inquiry, peer, introduction);
    cJSON_Delete(introduction);
    return over;
}

bool ask_peers(const char *address, const struct peer_question *question)
{
    struct inquiry inquiry = {question, clock_mono() + INTRODUCTION_PATIENCE, cJSON_CreateObject(), true};

    while (!ask_round(&inquiry, address))
        usleep(RETRY_MICROSECONDS);
    cJSON_Delete(inquiry.settled);
    return inquiry.complete;
}
