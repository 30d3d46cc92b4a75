#include "base/log.h"

#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"

enum { MESSAGE_MAX = 4096, BACKLOG_MAX = 1 << 20 };
#define THROTTLE_PERIOD (30 * SECOND)

static const char *const severities[] = {[LOG_DEBUG] = "DEBUG",
                                         [LOG_INFO] = "INFO",
                                         [LOG_WARNING] = "WARNING",
                                         [LOG_ERROR] = "ERROR",
                                         [LOG_CRITICAL] = "CRITICAL"};
_Static_assert(COUNT_OF(severities) == LOG_CRITICAL + 1, "each level has a name");

static enum log_level threshold = LOG_INFO;
static bool as_text;
static struct buf backlog = {.limit = BACKLOG_MAX};
static unsigned long dropped;

struct record {
    enum log_level level;
    const char *file;
    int line;
    const char *message;
    const struct log_field *fields;
    struct timespec time;
};

void log_set_format(enum log_format format)
{
    as_text = format == LOG_FORMAT_TEXT || (format == LOG_FORMAT_AUTO && isatty(STDERR_FILENO));
}

void log_set_level(enum log_level level)
{
    threshold = level;
}

bool log_parse_level(const char *name, enum log_level *level)
{
    static const struct {
        const char *name;
        enum log_level level;
    } levels[] = {{"debug", LOG_DEBUG},     {"info", LOG_INFO},     {"warn", LOG_WARNING},
                  {"warning", LOG_WARNING}, {"error", LOG_ERROR},   {"dpanic", LOG_CRITICAL},
                  {"panic", LOG_CRITICAL},  {"fatal", LOG_CRITICAL}};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcasecmp(name, levels[i].name) == 0) {
            *level = levels[i].level;
            return true;
        }
    }
    return false;
}

bool log_enabled(enum log_level level)
{
    return level >= threshold;
}

static void render_json(struct buf *out, const struct record *record)
{
    buf_printf(out,
               "{\"severity\":\"%s\",\"timestamp\":\"%.19s.%09ldZ\",\"logger\":\"autoscaler\","
               "\"caller\":\"%s:%d\",\"message\":",
               severities[record->level], format_timestamp(record->time.tv_sec * SECOND).text,
               record->time.tv_nsec, record->file, record->line);
    buf_put_json(out, record->message);
    buf_puts(out, ",\"commit\":\"kpad-" KPAD_VERSION "\"");
    for (const struct log_field *field = record->fields; field && field->name; field++) {
        buf_printf(out, ",\"%s\":", field->name);
        if (field->text)
            buf_put_json(out, field->text);
        else if (isfinite(field->number))
            buf_printf(out, "%.10g", field->number);
        else
            buf_puts(out, "null");
    }
    buf_puts(out, "}\n");
}

/* Messages are whole sentences, so of the fields only the key adds anything for a reader. */
static void render_text(struct buf *out, const struct record *record)
{
    buf_printf(out, "%.8s %-7s ", strchr(format_timestamp(record->time.tv_sec * SECOND).text, 'T') + 1,
               severities[record->level]);
    for (const struct log_field *field = record->fields; field && field->name; field++) {
        if (streq(field->name, "knative.dev/key")) {
            buf_put_printable(out, field->text);
            buf_puts(out, ": ");
        }
    }
    buf_put_printable(out, record->message);
    buf_puts(out, "\n");
}

static bool enqueue(struct record record)
{
    struct buf line = {0};
    clock_gettime(CLOCK_REALTIME, &record.time);
    (as_text ? render_text : render_json)(&line, &record);
    bool fitted = buf_append(&backlog, line.data, line.length);
    buf_free(&line);
    return fitted;
}

/* O_NONBLOCK would also change stderr for whoever shares it. A pipe that polls writable takes PIPE_BUF. */
static bool drain(void)
{
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    size_t sent = 0;
    while (sent < backlog.length && poll(&output, 1, 0) == 1) {
        ssize_t written = write(output.fd, backlog.data + sent, MIN(backlog.length - sent, PIPE_BUF));
        if (written <= 0)
            break;
        sent += (size_t)written;
    }
    buf_consume(&backlog, sent);
    if (backlog.length)
        return false;
    buf_free(&backlog);
    return true;
}

bool log_flush(void)
{
    if (!drain())
        return false;
    if (!dropped)
        return true;
    char message[96];
    snprintf(message, sizeof message, "dropped %lu log lines, because stderr was not being read", dropped);
    dropped = 0;
    enqueue((struct record){.level = LOG_WARNING, .file = __FILE__, .line = __LINE__, .message = message});
    return drain();
}

void log_write(enum log_level level, const char *file, int line, const struct log_field *fields,
               const char *format, ...)
{
    char message[MESSAGE_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    dropped += !enqueue(
        (struct record){.level = level, .file = file, .line = line, .message = message, .fields = fields});
    log_flush();
}

bool log_due(struct log_throttle *throttle)
{
    msec now = clock_mono();
    if (now < throttle->quiet_until)
        return false;
    throttle->quiet_until = now + THROTTLE_PERIOD;
    return true;
}
