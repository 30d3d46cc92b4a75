/* Lines of KEY=VALUE. Whatever settings are accepted, a burst of load can be played under them. */
#include "fuzz.h"
#include "sim/scenario.h"

enum { LINES_LIMIT = 16, SECONDS = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size), *rest = text;
    const char *lines[LINES_LIMIT];
    size_t count = 0;
    struct scenario scenario;
    struct err err;

    while (rest && *rest && count < LINES_LIMIT)
        lines[count++] = strsep(&rest, "\n");
    if (scenario_build(&scenario, &(struct manifests){0}, lines, count, &err)) {
        scenario.options.first_second = 1800000000;

        struct simulation *simulation = simulation_new(&scenario.options);
        struct buf reasons = {0};

        for (int second = 0; second < SECONDS; second++) {
            double load = second < SECONDS / 2 ? 1e9 : 0;

            assert(simulation_advance(simulation, (struct simulation_input){load, load, SIMULATED_PODS})
                       .replicas >= 0);
            simulation_put_reason(&reasons, simulation);
        }
        buf_free(&reasons);
        simulation_free(simulation);
    }
    scenario_free(&scenario);
    free(text);
    return 0;
}
