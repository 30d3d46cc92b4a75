#include "base/yaml.h"

#include <glib.h>
#include <yaml.h>

#include "base/buf.h"
#include "base/text_file.h"

enum {
    SIZE_LIMIT_MIB = 32,
    DEPTH_LIMIT = 100,
    NODE_LIMIT = 2000000,
    EXPANSION_LIMIT_MIB = 16, /* of memory, for all the copies that anchors and aliases make */
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;  /* the one being read */
    const char *text;    /* what the parser has: a JSON value, or the rest of the file */
    int first_line;      /* of that text */
    GHashTable *anchors; /* copies of their nodes, since a merge takes the original apart */
    size_t nodes, expanded_bytes;
    const struct yaml_listener *listener; /* may be NULL */
    struct err *err;
};

static cJSON *read_node(struct reader *reader, int depth);

/* These trees hold no numbers, which leaves `valueint` free for the line and `valuedouble` for a flag. */
int yaml_line(const cJSON *node)
{
    return node ? node->valueint : 0;
}

bool yaml_is_bare(const cJSON *node)
{
    return cJSON_IsString(node) && node->valuedouble != 0;
}

static cJSON *at_line(cJSON *node, int line)
{
    if (!node)
        abort();
    node->valueint = line;
    return node;
}

static int current_line(const struct reader *reader)
{
    return reader->first_line + (int)reader->event.start_mark.line;
}

static int count_lines(const char *text, size_t length)
{
    int lines = 0;
    for (size_t i = 0; i < length && text[i]; i++)
        lines += text[i] == '\n';
    return lines;
}

/* Returns false, so that a caller can end the reading with it. */
PRINTF_LIKE(4, 5)
static bool tell(struct reader *reader, enum yaml_verdict verdict, int line, const char *format, ...)
{
    char *message = FORMATTED(format);

    if (reader->listener)
        reader->listener->hear(reader->listener->arg, verdict, line, message);
    if (verdict == YAML_UNREADABLE)
        err_set(reader->err, "line %d: %s", line, message);
    free(message);
    return false;
}

#define GIVE_UP(reader, ...) tell(reader, YAML_UNREADABLE, current_line(reader), __VA_ARGS__)

static bool report_syntax_error(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    int line = reader->first_line + (int)parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR)
        return tell(reader, YAML_UNREADABLE, line + count_lines(reader->text, parser->problem_offset),
                    "%s; save the file as plain UTF-8", problem);
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
        return tell(reader, YAML_UNREADABLE, line, "YAML is indented with spaces, not tabs");
    if (!parser->context)
        return tell(reader, YAML_UNREADABLE, line, "%s", problem);
    return tell(reader, YAML_UNREADABLE, line, "%s, %s that starts on line %d", problem, parser->context,
                reader->first_line + (int)parser->context_mark.line);
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || report_syntax_error(reader);
}

static bool check_depth(struct reader *reader, int depth)
{
    return depth <= DEPTH_LIMIT || GIVE_UP(reader, "nested deeper than the limit of %d levels", DEPTH_LIMIT);
}

/* Charges a copy of `node` to the limits, before it is made. */
static bool afford_copy(struct reader *reader, const cJSON *node, int depth)
{
    reader->expanded_bytes +=
        sizeof *node + strlen(json_text(node)) + (node->string ? strlen(node->string) : 0);
    if (reader->expanded_bytes > (size_t)EXPANSION_LIMIT_MIB << 20)
        return GIVE_UP(reader, "aliases expand past the limit of %d MiB", EXPANSION_LIMIT_MIB);
    for (const cJSON *child = node->child; child; child = child->next)
        if (!afford_copy(reader, child, depth + 1))
            return false;
    return check_depth(reader, depth);
}

static cJSON *copy_node(struct reader *reader, const cJSON *node, int depth)
{
    return afford_copy(reader, node, depth) ? at_line(cJSON_Duplicate(node, true), yaml_line(node)) : NULL;
}

static cJSON *read_alias(struct reader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const cJSON *anchor = g_hash_table_lookup(reader->anchors, name);
    if (anchor)
        return copy_node(reader, anchor, depth);
    GIVE_UP(reader, "the alias *%s follows no complete anchor &%s", name, name);
    return NULL;
}

static bool is_bare(const yaml_event_t *scalar)
{
    const char *tag = (const char *)scalar->data.scalar.tag;
    if (!tag)
        return scalar->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return streq(tag, YAML_INT_TAG) || streq(tag, YAML_FLOAT_TAG) || streq(tag, YAML_BOOL_TAG) ||
           streq(tag, YAML_NULL_TAG);
}

static cJSON *read_scalar(struct reader *reader)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length) {
        GIVE_UP(reader, "a value holds a NUL character");
        return NULL;
    }
    bool bare = is_bare(&reader->event);
    bool null = bare && (!*text || streq(text, "~") || streq(text, "null") || streq(text, "Null") ||
                         streq(text, "NULL"));
    cJSON *scalar = at_line(null ? cJSON_CreateNull() : cJSON_CreateString(text), current_line(reader));
    scalar->valuedouble = bare;
    return scalar;
}

static cJSON *read_sequence(struct reader *reader, int depth)
{
    cJSON *sequence = at_line(cJSON_CreateArray(), current_line(reader));
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return sequence;
        if (!cJSON_AddItemToArray(sequence, read_node(reader, depth + 1)))
            break;
    }
    cJSON_Delete(sequence);
    return NULL;
}

struct mapping {
    cJSON *object;
    GHashTable *members, *merged; /* by their keys: all, and those that came by << */
};

/* The later value wins even when it comes by <<, where YAML itself would keep the mapping's own. */
static void set_member(struct reader *reader, struct mapping *mapping, const char *key, cJSON *value,
                       int merge_line)
{
    cJSON *earlier = g_hash_table_lookup(mapping->members, key);
    if (earlier && !g_hash_table_remove(mapping->merged, key))
        tell(reader, YAML_DOUBTFUL, merge_line ? merge_line : yaml_line(value),
             "the key \"%.80s\" is already on line %d, and kubectl takes the later value%s", key,
             yaml_line(earlier), merge_line ? "; put << first to keep the earlier" : "");
    cJSON_AddItemToObject(mapping->object, key, value);
    g_hash_table_replace(mapping->members, value->string, value);
    if (merge_line)
        g_hash_table_add(mapping->merged, value->string);
    cJSON_Delete(cJSON_DetachItemViaPointer(mapping->object, earlier));
}

static bool merge_mapping(struct reader *reader, struct mapping *mapping, cJSON *source, int line)
{
    if (!cJSON_IsObject(source))
        return tell(reader, YAML_UNREADABLE, line, "<< takes a mapping or a list of mappings");
    while (source->child) {
        cJSON *member = cJSON_DetachItemViaPointer(source, source->child);
        set_member(reader, mapping, member->string, member, line);
    }
    return true;
}

/* Frees `source`. In a list of mappings the first wins, so it goes last. */
static bool merge(struct reader *reader, struct mapping *mapping, cJSON *source, int line)
{
    bool ok = cJSON_IsArray(source) || merge_mapping(reader, mapping, source, line);
    while (ok && source->child) {
        cJSON *last = cJSON_DetachItemViaPointer(source, source->child->prev);
        ok = merge_mapping(reader, mapping, last, line);
        cJSON_Delete(last);
    }
    cJSON_Delete(source);
    return ok;
}

static bool read_value(struct reader *reader, struct mapping *mapping, const cJSON *key, int line, int depth)
{
    cJSON *value = advance(reader) ? read_node(reader, depth + 1) : NULL;
    if (!value)
        return false;
    if (yaml_is_bare(key) && streq(json_text(key), "<<"))
        return merge(reader, mapping, value, line);
    if (cJSON_IsNull(key))
        tell(reader, YAML_REFUSED, line, "kubectl refuses a key that is null; put it in quotes");
    set_member(reader, mapping, json_text(key), at_line(value, line), 0);
    return true;
}

static bool read_member(struct reader *reader, struct mapping *mapping, int depth)
{
    int line = current_line(reader);
    cJSON *key = read_node(reader, depth + 1);
    if (!key)
        return false;
    bool ok =
        cJSON_IsString(key) || cJSON_IsNull(key)
            ? read_value(reader, mapping, key, line, depth)
            : tell(reader, YAML_UNREADABLE, line, "a key is not plain text; is this an unrendered template?");
    cJSON_Delete(key);
    return ok;
}

static cJSON *read_mapping(struct reader *reader, int depth)
{
    struct mapping mapping = {at_line(cJSON_CreateObject(), current_line(reader)),
                              g_hash_table_new(g_str_hash, g_str_equal),
                              g_hash_table_new(g_str_hash, g_str_equal)};
    bool ok = advance(reader);
    while (ok && reader->event.type != YAML_MAPPING_END_EVENT)
        ok = read_member(reader, &mapping, depth) && advance(reader);
    g_hash_table_unref(mapping.members);
    g_hash_table_unref(mapping.merged);
    if (ok)
        return mapping.object;
    cJSON_Delete(mapping.object);
    return NULL;
}

static bool set_anchor(struct reader *reader, const char *name, const cJSON *node)
{
    cJSON *copy = copy_node(reader, node, 0);
    if (copy)
        g_hash_table_replace(reader->anchors, xstrdup(name), copy);
    return copy;
}

/* Reads the node that starts at the current event, and stops at its last. */
static cJSON *read_node(struct reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (!check_depth(reader, depth))
        return NULL;
    if (++reader->nodes > NODE_LIMIT) {
        GIVE_UP(reader, "past the limit of %d keys and values", NODE_LIMIT);
        return NULL;
    }
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);

    bool scalar = event->type == YAML_SCALAR_EVENT, sequence = event->type == YAML_SEQUENCE_START_EVENT;
    const yaml_char_t *name = scalar     ? event->data.scalar.anchor
                              : sequence ? event->data.sequence_start.anchor
                                         : event->data.mapping_start.anchor;
    char *anchor = name ? xstrdup((const char *)name) : NULL;
    cJSON *node = scalar     ? read_scalar(reader)
                  : sequence ? read_sequence(reader, depth)
                             : read_mapping(reader, depth);
    if (node && anchor && !set_anchor(reader, anchor, node)) {
        cJSON_Delete(node);
        node = NULL;
    }
    free(anchor);
    return node;
}

/* kubectl cuts a file at each line of ---, and parses the pieces apart. */
static cJSON *read_document(struct reader *reader)
{
    const yaml_event_t *start = &reader->event;
    int separator = start->data.document_start.implicit ? 0 : reader->first_line + (int)start->end_mark.line;
    if (start->data.document_start.version_directive)
        tell(reader, YAML_REFUSED, current_line(reader), "kubectl refuses a %%YAML line; remove it");

    reader->anchors = g_hash_table_new_full(g_str_hash, g_str_equal, free, (GDestroyNotify)cJSON_Delete);
    cJSON *document = advance(reader) ? read_node(reader, 0) : NULL;
    g_hash_table_unref(reader->anchors);
    if (document && !cJSON_IsNull(document) && yaml_line(document) == separator)
        tell(reader, YAML_REFUSED, separator, "kubectl refuses anything but a comment after ---");
    return document;
}

static bool read_documents(struct reader *reader, cJSON *documents)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        cJSON *document = read_document(reader);
        if (!document)
            return false;
        if (cJSON_IsNull(document))
            cJSON_Delete(document);
        else
            cJSON_AddItemToArray(documents, document);
    }
    return false;
}

static bool read_text(struct reader *reader, const char *text, cJSON *documents)
{
    reader->text = text;
    if (!yaml_parser_initialize(&reader->parser))
        abort();
    yaml_parser_set_encoding(&reader->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader->parser, (const unsigned char *)text, strlen(text));
    bool ok = read_documents(reader, documents);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    reader->first_line += count_lines(text, SIZE_MAX);
    return ok;
}

/* Where the JSON object or array at the start of `text` ends, or NULL if there is none. */
static const char *end_of_json(const char *text, const char *end)
{
    char first = text[strspn(text, " \t\n")];
    if (first != '{' && first != '[')
        return NULL;
    cJSON *json = cJSON_ParseWithLengthOpts(text, (size_t)(end - text), &end, false);
    bool valid = json != NULL;
    cJSON_Delete(json);
    return valid ? end : NULL;
}

/* cJSON knows no lines, and libyaml refuses some of JSON's escapes and tabs. So cJSON reads the strings of a
 * JSON value, and libyaml gets them plainly spelt, each on its line. The caller frees the result. */
static char *respell_json(const char *at, const char *end)
{
    struct buf plain = {0};
    while (at < end) {
        if (*at == '"') {
            cJSON *string = cJSON_ParseWithLengthOpts(at, (size_t)(end - at), &at, false);
            buf_put_json(&plain, json_text(string));
            cJSON_Delete(string);
        } else {
            buf_append(&plain, *at == '\t' ? " " : at, 1);
            at++;
        }
    }
    return buf_take(&plain);
}

/* JSON values for as long as there are any, and then YAML. Frees `text`. */
static cJSON *parse_decoded(char *text, const struct yaml_listener *listener, struct err *err)
{
    struct reader reader = {.first_line = 1, .listener = listener, .err = err};
    cJSON *documents = at_line(cJSON_CreateArray(), 1);
    const char *at = text, *end = text + strlen(text);
    bool ok = true;
    for (const char *next; ok && (next = end_of_json(at, end)); at = next) {
        char *json = respell_json(at, next);
        ok = read_text(&reader, json, documents);
        free(json);
    }
    ok = ok && read_text(&reader, at, documents);
    free(text);
    if (ok)
        return documents;
    cJSON_Delete(documents);
    return NULL;
}

cJSON *yaml_review_file(const char *path, const struct yaml_listener *listener, struct err *err)
{
    const char *name = text_file_name(path);
    char *text = text_read_file(path, SIZE_LIMIT_MIB, err);
    if (!text) {
        const char *cause = err->text + MIN(strlen(err->text), strlen(name) + strlen(": "));
        if (listener)
            listener->hear(listener->arg, YAML_UNREADABLE, 0, cause);
        return NULL;
    }
    cJSON *documents = parse_decoded(text, listener, err);
    if (!documents)
        err_prefix(err, "%s", name);
    return documents;
}

cJSON *yaml_read_file(const char *path, struct err *err)
{
    return yaml_review_file(path, NULL, err);
}
