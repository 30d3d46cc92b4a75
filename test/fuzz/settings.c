/* Lines of KEY=VALUE. Whatever settings are accepted, a burst of load can be played under them. */
#include "fuzz.h"
#include "sim/scenario.h"
#include "sim/simulation.h"

enum { LINES_LIMIT = 16, SECONDS = 12 };

static void play_burst(const struct scenario *scenario)
{
    struct simulation *simulation =
        simulation_new((struct simulation_options){.settings = &scenario->settings,
                                                   .service = scenario->service,
                                                   .first_second = 1800000000,
                                                   .pods = 1});
    struct buf reasons = {0};
    int32_t pods = 1;

    for (int second = 0; second < SECONDS; second++) {
        double load = second < SECONDS / 2 ? 1e9 : 0;

        pods = simulation_advance(simulation, (struct trace_second){load, load, pods}).replicas;
        assert(pods >= 0);
        simulation_put_reason(&reasons, simulation);
    }
    buf_free(&reasons);
    simulation_free(simulation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size), *rest = text;
    struct assignments lines = {0};
    struct scenario scenario;
    struct err err;

    while (rest && *rest && lines.count < LINES_LIMIT)
        assignments_add_list(&lines, strsep(&rest, "\n"));
    if (scenario_build(&scenario, &(struct scenario_source){0}, &lines, &err))
        play_burst(&scenario);
    scenario_free(&scenario);
    assignments_free(&lines);
    free(text);
    return 0;
}
