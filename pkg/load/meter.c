#include "load/meter.h"

#include <stdlib.h>

/* An activator reports every second while it has load; after this long it is taken to have none. */
#define REPORT_LIFE_SECONDS 3
#define SENDERS_LIMIT 256
/* The pods are sampled, so their estimate of the proxied load is rough. It replaces the activators' count
 * only when it is this much larger, this many times in a row. Lower values let noise add pods; higher ones
 * are slower to notice an activator that does not report. */
#define UNREPORTED_FACTOR 1.25
#define UNREPORTED_ROUNDS 3

struct meter_sender {
    uint64_t id;
    int64_t second;      /* of its latest report */
    struct load latest;  /* stands for the seconds after */
    struct load largest; /* of that second's reports */
    bool opened;         /* in that second it announced a first request, which its next report leaves out */
};

static const struct load ONE_REQUEST = {{[SIGNAL_CONCURRENCY] = 1, [SIGNAL_RPS] = 1}};

void meter_free(struct meter *meter)
{
    free(meter->senders);
    *meter = (struct meter){0};
}

/* Also forgets the senders that fell silent. */
static struct load reported_load(struct meter *meter, int64_t second)
{
    struct load total = {0};

    for (size_t i = meter->sender_count; i-- > 0;) {
        struct meter_sender *sender = &meter->senders[i];

        if (second - sender->second > REPORT_LIFE_SECONDS) {
            meter->sender_lapsed |= !load_is_zero(sender->latest);
            *sender = meter->senders[--meter->sender_count];
        } else if (second > sender->second) {
            total = load_sum(total, sender->latest);
        } else {
            total =
                load_sum(total, sender->opened ? load_sum(sender->largest, ONE_REQUEST) : sender->largest);
        }
    }
    return total;
}

static struct meter_sender *find_sender(struct meter *meter, uint64_t id)
{
    for (size_t i = 0; i < meter->sender_count; i++)
        if (meter->senders[i].id == id)
            return &meter->senders[i];
    if (meter->sender_count == SENDERS_LIMIT)
        return &meter->senders[id % SENDERS_LIMIT];
    meter->senders = xrealloc(meter->senders, meter->sender_count + 1U, sizeof *meter->senders);
    meter->senders[meter->sender_count] = (struct meter_sender){.id = id};
    return &meter->senders[meter->sender_count++];
}

static double recent_reported_peak(const struct meter *meter, int64_t second)
{
    return second - meter->reported_peak_second > REPORT_LIFE_SECONDS ? 0 : meter->reported_peak;
}

void meter_report(struct meter *meter, int64_t second, uint64_t id, struct load load)
{
    struct meter_sender *sender = find_sender(meter, id);
    bool one_request = load.of[SIGNAL_CONCURRENCY] == 1 && load.of[SIGNAL_RPS] == 1;

    if (second != sender->second) {
        sender->second = second;
        sender->largest = (struct load){0};
        sender->opened = false;
    }
    if (one_request && load_is_zero(sender->largest) && (sender->opened || load_is_zero(sender->latest)))
        sender->opened = true;
    else
        sender->largest = load_max(sender->largest, load);
    sender->latest = load;

    double in_flight = reported_load(meter, second).of[SIGNAL_CONCURRENCY];

    if (in_flight >= recent_reported_peak(meter, second)) {
        meter->reported_peak = in_flight;
        meter->reported_peak_second = second;
    }
}

void meter_scrape(struct meter *meter, int64_t second, struct load total, struct load proxied)
{
    double reported =
        fmax(reported_load(meter, second).of[SIGNAL_CONCURRENCY], recent_reported_peak(meter, second));

    meter->pods_heard = true;
    meter->sender_lapsed = false;
    meter->proxied = proxied;
    meter->direct = load_without(total, proxied);
    if (proxied.of[SIGNAL_CONCURRENCY] <= UNREPORTED_FACTOR * reported)
        meter->unreported_rounds = 0;
    else if (reported == 0)
        meter->unreported_rounds = UNREPORTED_ROUNDS;
    else if (meter->unreported_rounds < UNREPORTED_ROUNDS)
        meter->unreported_rounds++;
}

void meter_forget_pods(struct meter *meter)
{
    meter->pods_heard = meter->sender_lapsed = false;
    meter->unreported_rounds = 0;
    meter->direct = meter->proxied = (struct load){0};
}

bool meter_read(struct meter *meter, int64_t second, struct load *load)
{
    struct load proxied = reported_load(meter, second);

    if (meter->activator_leaving || meter->unreported_rounds == UNREPORTED_ROUNDS)
        proxied = load_max(proxied, meter->proxied);
    *load = load_sum(meter->direct, proxied);
    return meter->pods_heard || meter->sender_count > 0;
}
