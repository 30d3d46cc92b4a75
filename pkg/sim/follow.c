#include "sim/follow.h"

#include <math.h>
#include <strings.h>

#include "base/parse.h"
#include "base/text_file.h"
#include "trace/cells.h"

#define HEADER "time,concurrency,rps,ready_pods"
#define PADDING " \t\r\n\""

enum { LINE_LIMIT = 4096, CELLS_LIMIT = 64 };
enum column { TIME, CONCURRENCY, RPS, READY_PODS, TERMINATING_PODS, COLUMN_COUNT };

static const struct {
    const char *title;
    double most;
    bool whole, optional;
} COLUMNS[COLUMN_COUNT] = {
    [TIME] = {"time", 1e11, false, false},
    [CONCURRENCY] = {"concurrency", 1e12, false, false},
    [RPS] = {"rps", 1e12, false, false},
    [READY_PODS] = {"ready_pods", 1e9, true, false},
    [TERMINATING_PODS] = {"terminating_pods", 1e9, true, true},
};

struct cells {
    const char *items[CELLS_LIMIT];
    size_t count;
};

/* One Service. */
struct player {
    struct simulation_options options;
    struct trace_options listed; /* has the signals that need a column */
    size_t signal_places[SIGNALS_MAX];
    struct simulation *simulation; /* NULL until the first row */
    double time;                   /* of its last row */
};

struct follower {
    FILE *out;
    struct cast *cast;      /* NULL for one Service in no pool */
    struct player *players; /* one for each of the cast */
    size_t player_count;
    size_t width;                               /* of the header; 0 until it has come */
    size_t places[COLUMN_COUNT], service_place; /* `width` for one that is left out */
    bool judges_waits;                          /* only a wait goal does */
    double time;                                /* of the last row */
};

/* Cells are numbers and plain words, and each line needs its answer at once: no case for a CSV parser. */
static bool split(struct cells *cells, char *line, struct err *err)
{
    for (cells->count = 0; line; cells->count++) {
        if (cells->count == CELLS_LIMIT)
            return err_set(err, "there are more than %d cells", CELLS_LIMIT);

        char *cell = strsep(&line, ",");

        for (size_t end = strlen(cell); end > 0 && strchr(PADDING, cell[end - 1]); end--)
            cell[end - 1] = '\0';
        cells->items[cells->count] = cell + strspn(cell, PADDING);
    }
    return true;
}

static bool find_signals(struct player *player, const struct cells *cells, struct err *err)
{
    for (size_t i = 0; i < player->listed.signal_count; i++) {
        const struct signal_spec *signal = player->listed.signals[i];
        size_t *place = &player->signal_places[i];

        while (*place < cells->count && !signal_is_called(signal, cells->items[*place]))
            ++*place;
        if (*place == cells->count)
            return err_set(err, "the header needs one column \"%.200s\", for that signal's total",
                           signal->name);
    }
    return true;
}

static bool read_signals(struct player *player, const struct cells *cells, struct err *err)
{
    for (size_t i = 0; i < player->listed.signal_count; i++) {
        const struct signal_spec *signal = player->listed.signals[i];
        double total;

        if (!cell_signal(cells->items[player->signal_places[i]], (struct notation){&player->listed, ','},
                         signal, &total, err))
            return false;
        simulation_set_signal(player->simulation, signal->name, (struct trace_total){.shown = total});
    }
    return true;
}

static size_t place_of(const struct cells *cells, const char *title)
{
    size_t place = 0;

    while (place < cells->count && strcasecmp(cells->items[place], title) != 0)
        place++;
    return place;
}

static bool names_services(const struct follower *follower)
{
    return follower->cast && follower->service_place < follower->width;
}

static bool answer_header(struct follower *follower, const struct cells *cells, struct err *err)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        size_t found = 0;

        follower->places[column] = cells->count;
        for (size_t i = 0; i < cells->count; i++) {
            if (strcasecmp(cells->items[i], COLUMNS[column].title) == 0) {
                follower->places[column] = i;
                found++;
            }
        }
        if (found > 1 || (found == 0 && !COLUMNS[column].optional))
            return err_set(err, "the header needs one column \"%s\", as in " HEADER, COLUMNS[column].title);
    }
    for (size_t i = 0; i < follower->player_count; i++)
        if (!find_signals(&follower->players[i], cells, err))
            return false;
    follower->width = cells->count;
    follower->service_place = place_of(cells, "service");
    if (follower->player_count > 1 && !names_services(follower))
        return err_set(err, "the files have %zu Services, so the header needs a column \"service\"",
                       follower->player_count);
    for (size_t i = 0; i < follower->player_count; i++)
        follower->judges_waits |= has_wait_goal(follower->players[i].options.settings);
    fprintf(follower->out, "time,replicas,demand,rule%s%s\n", follower->judges_waits ? ",late" : "",
            names_services(follower) ? ",service" : "");
    return true;
}

static bool read_row(double values[COLUMN_COUNT], const struct follower *follower, const struct cells *cells,
                     struct err *err)
{
    if (cells->count != follower->width)
        return err_set(err, "there are %zu cells, and the header has %zu", cells->count, follower->width);
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char *text =
            follower->places[column] < cells->count ? cells->items[follower->places[column]] : "0";
        double *value = &values[column];

        if (!parse_float(text, value) || *value < 0 || *value > COLUMNS[column].most ||
            (COLUMNS[column].whole && *value != floor(*value)))
            return err_set(err, "%s \"%.40s\" is not a %snumber from 0 to %g", COLUMNS[column].title, text,
                           COLUMNS[column].whole ? "whole " : "", COLUMNS[column].most);
    }
    return true;
}

/* The player of a row, or NULL. */
static struct player *find_player(struct follower *follower, const struct cells *cells, struct err *err)
{
    if (!names_services(follower))
        return follower->players;

    const struct cast_member *member = cast_find(follower->cast, cells->items[follower->service_place], err);

    return member ? &follower->players[member - follower->cast->members] : NULL;
}

static bool check_time(const struct follower *follower, const struct player *player, double time,
                       struct err *err)
{
    if (player->simulation && round(time - player->time) != 1)
        return err_set(err, "time %.15g follows %.15g, but there must be one row a second%s", time,
                       player->time, names_services(follower) ? " for each service" : "");
    return round(time - follower->time) >= 0 ||
           err_set(err, "time %.15g follows %.15g, but the rows of one second must come together", time,
                   follower->time);
}

static bool answer_row(struct follower *follower, const struct cells *cells, struct err *err)
{
    double values[COLUMN_COUNT] = {0};
    struct player *player = read_row(values, follower, cells, err) ? find_player(follower, cells, err) : NULL;

    if (!player || !check_time(follower, player, values[TIME], err))
        return false;

    struct trace_second second = {values[CONCURRENCY], values[RPS], (int32_t)values[READY_PODS]};

    if (!player->simulation) {
        player->options.first_second = (int64_t)values[TIME];
        player->options.pods = second.ready_pods;
        player->simulation = simulation_new(player->options);
    }
    follower->time = player->time = values[TIME];
    if (follower->places[TERMINATING_PODS] < cells->count)
        simulation_set_terminating(player->simulation, (int32_t)values[TERMINATING_PODS]);
    if (!read_signals(player, cells, err))
        return false;

    struct simulation_output output = simulation_advance(player->simulation, second);

    fprintf(follower->out, "%s,%d,%d,%s", cells->items[follower->places[TIME]], output.replicas,
            output.demand, output.rule);
    if (follower->judges_waits)
        fprintf(follower->out, has_wait_goal(player->options.settings) ? ",%.6g" : ",", output.late);
    if (names_services(follower))
        fprintf(follower->out, ",%s", cells->items[follower->service_place]);
    fputc('\n', follower->out);
    return true;
}

static bool answer_line(struct follower *follower, char *line, struct err *err)
{
    struct cells cells;

    if (strlen(line) > LINE_LIMIT)
        return err_set(err, "it is longer than %d bytes", LINE_LIMIT);
    if (has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    if (line[strspn(line, PADDING ",")] == '\0')
        return true;
    return split(&cells, line, err) &&
           (follower->width > 0 ? answer_row(follower, &cells, err) : answer_header(follower, &cells, err)) &&
           (fflush(follower->out) == 0 || err_set(err, "cannot write the answer: %m"));
}

static bool answer_all(struct follower *follower, FILE *in, struct err *err)
{
    char line[LINE_LIMIT + 2];
    bool ok = true;

    for (struct player *player = follower->players; ok && player < follower->players + follower->player_count;
         player++)
        ok = trace_options_add_signals(&player->listed, player->options.signals, err);
    for (size_t number = 1; ok && fgets(line, sizeof line, in); number++)
        ok = answer_line(follower, line, err) || err_prefix(err, "line %zu", number);
    if (ok && ferror(in))
        ok = err_set(err, "%m");
    if (ok && follower->width == 0)
        ok = err_set(err, "there is no header, such as " HEADER);
    for (size_t i = 0; i < follower->player_count; i++)
        simulation_free(follower->players[i].simulation);
    return ok;
}

bool follow_run(FILE *in, FILE *out, const struct scenario *scenario, struct err *err)
{
    struct player player = {.options = scenario_options(scenario)};

    return answer_all(&(struct follower){.out = out, .players = &player, .player_count = 1}, in, err);
}

bool follow_cast(FILE *in, FILE *out, struct cast *cast, struct err *err)
{
    struct player *players = xcalloc(cast->count, sizeof *players);

    for (size_t i = 0; i < cast->count; i++) {
        players[i].options = scenario_options(&cast->members[i].scenario);
        cast_join(&cast->members[i], &players[i].options);
    }

    bool ok = answer_all(
        &(struct follower){.out = out, .cast = cast, .players = players, .player_count = cast->count}, in,
        err);

    free(players);
    return ok;
}
