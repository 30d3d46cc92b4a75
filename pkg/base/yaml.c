#include "base/yaml.h"

#include <uthash.h>
#include <yaml.h>

#include "base/buf.h"
#include "base/text_file.h"

enum {
    SIZE_LIMIT_MIB = 32,
    DEPTH_LIMIT = 100,
    NODE_LIMIT = 2000000,
    EXPANSION_LIMIT_MIB = 16, /* of memory, for all the copies that anchors and aliases make */
};

/* An entry in an index of a document's anchors, or of a mapping's keys. */
struct named {
    cJSON *node;
    UT_hash_handle hh;
    char name[];
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the one being read */
    const char *text;
    struct named *anchors; /* own their nodes, since a merge takes the original apart */
    size_t nodes, expanded_bytes;
    struct err *err;
};

static cJSON *read_node(struct reader *reader, int depth);

/* These trees hold no numbers, which leaves `valueint` free for the line. */
int yaml_line(const cJSON *node)
{
    return node ? node->valueint : 0;
}

static cJSON *at_line(cJSON *node, int line)
{
    if (!node)
        abort();
    node->valueint = line;
    return node;
}

static struct named *index_find(struct named *index, const char *name)
{
    struct named *entry;
    HASH_FIND_STR(index, name, entry);
    return entry;
}

static struct named *index_add(struct named **index, const char *name, cJSON *node)
{
    size_t length = strlen(name);
    struct named *entry = xcalloc(1, sizeof *entry + length + 1);
    memcpy(entry->name, name, length + 1);
    entry->node = node;
    HASH_ADD_KEYPTR(hh, *index, entry->name, length, entry);
    return entry;
}

static void index_free(struct named **index, bool with_nodes)
{
    struct named *entry = *index;
    HASH_CLEAR(hh, *index);
    for (struct named *next; entry; entry = next) {
        next = entry->hh.next;
        if (with_nodes)
            cJSON_Delete(entry->node);
        free(entry);
    }
}

static int current_line(const struct reader *reader)
{
    return (int)reader->event.start_mark.line + 1;
}

static bool report_syntax_error(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && reader->text[i]; i++)
            line += reader->text[i] == '\n';
        return err_set(reader->err, "line %zu: %s; save the file as plain UTF-8", line, problem);
    }
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
        return err_set(reader->err, "line %zu: YAML is indented with spaces, not tabs", line);
    if (!parser->context)
        return err_set(reader->err, "line %zu: %s", line, problem);
    return err_set(reader->err, "line %zu: %s, %s that starts on line %zu", line, problem, parser->context,
                   parser->context_mark.line + 1);
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || report_syntax_error(reader);
}

static bool check_depth(struct reader *reader, int depth)
{
    return depth <= DEPTH_LIMIT || err_set(reader->err, "line %d: nested deeper than the limit of %d levels",
                                           current_line(reader), DEPTH_LIMIT);
}

/* Charges a copy of `node` to the limits, before it is made. */
static bool afford_copy(struct reader *reader, const cJSON *node, int depth)
{
    reader->expanded_bytes +=
        sizeof *node + strlen(json_text(node)) + (node->string ? strlen(node->string) : 0);
    if (reader->expanded_bytes > (size_t)EXPANSION_LIMIT_MIB << 20)
        return err_set(reader->err, "line %d: aliases expand past the limit of %d MiB", current_line(reader),
                       EXPANSION_LIMIT_MIB);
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
    const struct named *anchor = index_find(reader->anchors, name);
    if (anchor)
        return copy_node(reader, anchor->node, depth);
    err_set(reader->err, "line %d: the alias *%s follows no complete anchor &%s", current_line(reader), name,
            name);
    return NULL;
}

static cJSON *read_scalar(struct reader *reader)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length) {
        err_set(reader->err, "line %d: a value holds a NUL character", current_line(reader));
        return NULL;
    }
    bool null =
        reader->event.data.scalar.plain_implicit &&
        (!*text || streq(text, "~") || streq(text, "null") || streq(text, "Null") || streq(text, "NULL"));
    return at_line(null ? cJSON_CreateNull() : cJSON_CreateString(text), current_line(reader));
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
    struct named *keys;
    cJSON *merges; /* the values of its << keys, applied last since its own keys beat them */
};

static void add_member(struct mapping *mapping, const char *key, cJSON *value)
{
    cJSON_AddItemToObject(mapping->object, index_add(&mapping->keys, key, value)->name, value);
}

static bool read_value(struct reader *reader, struct mapping *mapping, const char *key, int depth)
{
    int line = current_line(reader);
    const struct named *earlier = index_find(mapping->keys, key);
    if (earlier)
        return err_set(reader->err, "line %d: the key \"%.80s\" is already on line %d", line, key,
                       yaml_line(earlier->node));
    cJSON *value = advance(reader) ? read_node(reader, depth + 1) : NULL;
    if (!value)
        return false;
    if (streq(key, "<<"))
        cJSON_AddItemToArray(mapping->merges, at_line(value, line));
    else
        add_member(mapping, key, at_line(value, line));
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
            ? read_value(reader, mapping, json_text(key), depth)
            : err_set(reader->err, "line %d: a key is not plain text; is this an unrendered template?", line);
    cJSON_Delete(key);
    return ok;
}

/* Moves in the members that the mapping lacks, from a mapping or from a list of them. */
static bool merge(struct reader *reader, struct mapping *mapping, cJSON *source)
{
    if (!cJSON_IsObject(source) && !cJSON_IsArray(source))
        return err_set(reader->err, "line %d: << takes a mapping or a list of mappings", yaml_line(source));
    for (cJSON *child = source->child, *next; child; child = next) {
        next = child->next;
        if (cJSON_IsArray(source)) {
            if (!merge(reader, mapping, child))
                return false;
        } else if (!index_find(mapping->keys, child->string)) {
            add_member(mapping, child->string, cJSON_DetachItemViaPointer(source, child));
        }
    }
    return true;
}

static cJSON *read_mapping(struct reader *reader, int depth)
{
    int line = current_line(reader);
    struct mapping mapping = {.object = at_line(cJSON_CreateObject(), line),
                              .merges = at_line(cJSON_CreateArray(), line)};
    bool ok = advance(reader);
    while (ok && reader->event.type != YAML_MAPPING_END_EVENT)
        ok = read_member(reader, &mapping, depth) && advance(reader);
    ok = ok && merge(reader, &mapping, mapping.merges);
    index_free(&mapping.keys, false);
    cJSON_Delete(mapping.merges);
    if (ok)
        return mapping.object;
    cJSON_Delete(mapping.object);
    return NULL;
}

static bool set_anchor(struct reader *reader, const char *name, const cJSON *node)
{
    cJSON *copy = copy_node(reader, node, 0);
    if (!copy)
        return false;
    struct named *anchor = index_find(reader->anchors, name);
    if (!anchor)
        anchor = index_add(&reader->anchors, name, NULL);
    cJSON_Delete(anchor->node);
    anchor->node = copy;
    return true;
}

/* Reads the node that starts at the current event, and stops at its last. */
static cJSON *read_node(struct reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (!check_depth(reader, depth))
        return NULL;
    if (++reader->nodes > NODE_LIMIT) {
        err_set(reader->err, "line %d: past the limit of %d keys and values", current_line(reader),
                NODE_LIMIT);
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

static bool read_documents(struct reader *reader, cJSON *documents)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        cJSON *document = advance(reader) ? read_node(reader, 0) : NULL;
        index_free(&reader->anchors, true);
        if (!document)
            return false;
        if (cJSON_IsNull(document))
            cJSON_Delete(document);
        else
            cJSON_AddItemToArray(documents, document);
    }
    return false;
}

/* cJSON knows no lines, and libyaml refuses some of JSON's escapes. So cJSON reads the strings of a JSON
 * file, and libyaml gets them plainly spelt, each on its line. Other text passes as it is. Frees `text`. */
static char *respell_json_strings(char *text)
{
    struct err not_json;
    const char *at = text, *end = text + strlen(text);
    cJSON *json = json_parse(text, (size_t)(end - text), &not_json);
    if (!json)
        return text;
    cJSON_Delete(json);

    struct buf plain = {0};
    for (const char *quote; (quote = strchr(at, '"'));) {
        buf_append(&plain, at, (size_t)(quote - at));
        cJSON *string = cJSON_ParseWithLengthOpts(quote, (size_t)(end - quote), &at, false);
        buf_put_json(&plain, json_text(string));
        cJSON_Delete(string);
    }
    buf_puts(&plain, at);
    free(text);
    return buf_take(&plain);
}

/* Frees `text`. */
static cJSON *parse_decoded(char *text, struct err *err)
{
    text = respell_json_strings(text);
    struct reader reader = {.text = text, .err = err};
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));

    cJSON *documents = at_line(cJSON_CreateArray(), 1);
    if (!read_documents(&reader, documents)) {
        cJSON_Delete(documents);
        documents = NULL;
    }
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    free(text);
    return documents;
}

cJSON *yaml_parse(const char *bytes, size_t length, struct err *err)
{
    if (length > (size_t)SIZE_LIMIT_MIB << 20) {
        err_set(err, "larger than the limit of %d MiB", SIZE_LIMIT_MIB);
        return NULL;
    }
    char *text = text_decode(bytes, length, err);
    return text ? parse_decoded(text, err) : NULL;
}

cJSON *yaml_read_file(const char *path, struct err *err)
{
    char *text = text_read_file(path, SIZE_LIMIT_MIB, err);
    if (!text)
        return NULL;
    cJSON *documents = parse_decoded(text, err);
    if (!documents)
        err_prefix(err, "%s", text_file_name(path));
    return documents;
}
