/* JSON lines on stderr with Knative's field names, or a readable form for a terminal.
 * Logging never blocks: what stderr does not take waits in a bounded buffer, and beyond that is counted. */
#pragma once

#include "base/mem.h"
#include "base/times.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR, LOG_CRITICAL };
enum log_format { LOG_FORMAT_AUTO, LOG_FORMAT_JSON, LOG_FORMAT_TEXT };

struct log_field {
    const char *name;
    const char *text; /* NULL for a number */
    double number;
};

/* LOG(LOG_INFO, FIELDS(LOG_KEY(key), LOG_NUMBER("to", 5)), "scaled to %d", 5) */
#define FIELDS(...) ((const struct log_field[]){__VA_ARGS__, {0}})
#define LOG_TEXT(name, text) ((struct log_field){name, text, 0})
#define LOG_NUMBER(name, number) ((struct log_field){name, NULL, number})
#define LOG_KEY(key) LOG_TEXT("knative.dev/key", key)
#define LOG(level, fields, ...)                                             \
    do {                                                                    \
        enum log_level log_level_ = (level);                                \
        if (log_enabled(log_level_))                                        \
            log_write(log_level_, __FILE__, __LINE__, fields, __VA_ARGS__); \
    } while (0)

#define log_info(...) LOG(LOG_INFO, NULL, __VA_ARGS__)
#define log_warning(...) LOG(LOG_WARNING, NULL, __VA_ARGS__)
#define log_error(...) LOG(LOG_ERROR, NULL, __VA_ARGS__)

void log_set_format(enum log_format format);
void log_set_level(enum log_level level);
bool log_parse_level(const char *name, enum log_level *level); /* the names in config-logging */
bool log_enabled(enum log_level level);
void log_write(enum log_level level, const char *file, int line, const struct log_field *fields,
               const char *format, ...) PRINTF_LIKE(5, 6);
/* Writes what stderr takes now. Returns true when nothing is left waiting. */
bool log_flush(void);

/* Keeps a fault that repeats from flooding the log. Zero-initialise it. */
struct log_throttle {
    msec quiet_until;
};

/* True the first time, and then once in 30 s. */
bool log_due(struct log_throttle *throttle);
