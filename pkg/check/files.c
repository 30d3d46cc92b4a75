/* From paths to documents. */
#include <errno.h>
#include <fts.h>
#include <strings.h>
#include <sys/stat.h>
#include <utlist.h>

#include "base/text_file.h"
#include "check/manifests.h"
#include "check/review.h"

struct reading {
    struct manifests *manifests;
    const char *file;
};

static void keep_remark(void *arg, enum yaml_verdict verdict, int line, const char *message)
{
    const struct reading *reading = arg;
    struct remark *remark =
        remarks_add(&reading->manifests->remarks, &reading->manifests->arena, reading->file, line,
                    verdict == YAML_DOUBTFUL ? FINDING_WARNING : FINDING_ERROR, message);

    remark->unreadable = verdict == YAML_UNREADABLE;
}

static bool read_file(struct manifests *manifests, const char *path, struct err *err)
{
    struct reading reading = {manifests, arena_strdup(&manifests->arena, text_file_name(path))};
    cJSON *documents = yaml_review_file(path, &(struct yaml_listener){keep_remark, &reading}, err);

    if (!documents)
        return false;

    struct manifest_file *file = arena_alloc(&manifests->arena, 1, sizeof *file);

    *file = (struct manifest_file){.name = reading.file, .documents = documents};
    DL_APPEND(manifests->files, file);
    return true;
}

static bool report_unreadable(struct manifests *manifests, const char *path, const char *cause,
                              struct err *err)
{
    keep_remark(&(struct reading){manifests, arena_strdup(&manifests->arena, path)}, YAML_UNREADABLE, 0,
                cause);
    return err_set(err, "%s: %s", path, cause);
}

static bool is_manifest_name(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && (!strcasecmp(dot, ".yaml") || !strcasecmp(dot, ".yml") || !strcasecmp(dot, ".json"));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool read_folder(struct manifests *manifests, const char *path, struct err *err)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    bool ok = true, any = false;

    if (!walk)
        return report_unreadable(manifests, path, strerror(errno), err);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        int info = entry->fts_info;

        if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (info == FTS_DNR || info == FTS_ERR || info == FTS_NS) {
            ok = report_unreadable(manifests, entry->fts_path, strerror(entry->fts_errno), err);
        } else if ((info == FTS_F || info == FTS_SLNONE) && is_manifest_name(entry->fts_name)) {
            ok &= read_file(manifests, entry->fts_path, err);
            any = true;
        }
    }
    fts_close(walk);
    if (ok && !any)
        return report_unreadable(manifests, path, "this folder has no .yaml, .yml or .json file", err);
    return ok;
}

bool manifests_read(struct manifests *manifests, const char *path, struct err *err)
{
    struct stat status;

    if (!streq(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return read_folder(manifests, path, err);
    return read_file(manifests, path, err);
}
