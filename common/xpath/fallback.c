#include "common/xpath/fallback.h"

#include <libxml/parser.h>
#include <libxml/xpathInternals.h>
#include <pthread.h>

#include "common/xpath/functions.h"
#include "common/xpath/nodes.h"
#include "common/xpath/rewrite.h"
#include "common/xpath/tree.h"

struct xpath_fallback {
    struct xpath_libxml2 *libxml2;
    xmlXPathCompExpr *compiled;
    enum xpath_type type;
    struct xpath_fallback *next;
};

struct xpath_libxml2 {
    xmlXPathContext *context;
    struct xpath_parts parts;
    struct xpath_fallback *fallbacks;
    struct xpath_run *run; /* during an evaluation */
    int fault;             /* the first xmlParserErrors code since it was cleared */
};

static struct xpath_nodes import_nodes(struct xpath_run *run, const xmlNodeSet *set)
{
    struct xpath_list list = {0};
    for (int i = 0; set && i < set->nodeNr; i++) {
        struct xpath_node node = xpath_tree_source(run, set->nodeTab[i]);
        if (node.kind != XPATH_ABSENT)
            xpath_list_add(run, &list, node);
    }
    xpath_list_sort(&list, 0); /* libxml2 can misplace text that follows an element */
    return list.nodes;
}

/* Frees object. */
static struct xpath_value import(struct xpath_run *run, xmlXPathObject *object,
                                 enum xpath_type type)
{
    struct xpath_value value = {.type = type};
    if (!object)
        return value;
    if (type == TYPE_NODES)
        value.nodes = import_nodes(run, object->nodesetval);
    else if (type == TYPE_STRING)
        value.string = arena_copy(&run->scratch, slice_of((const char *)object->stringval));
    else if (type == TYPE_NUMBER)
        value.number = object->floatval;
    else
        value.truth = object->boolval;
    xmlXPathFreeObject(object);
    return value;
}

static xmlXPathObject *export(struct xpath_run *run, struct xpath_value value)
{
    if (value.type == TYPE_STRING)
        return xmlXPathNewCString(arena_copy(&run->scratch, value.string).data);
    if (value.type == TYPE_NUMBER)
        return xmlXPathNewFloat(value.number);
    if (value.type == TYPE_BOOLEAN)
        return xmlXPathNewBoolean(value.truth);
    xmlNodeSet *set = must_alloc(xmlXPathNodeSetCreate(NULL));
    for (size_t i = 0; i < value.nodes.count; i++)
        if (xmlXPathNodeSetAddUnique(set, xpath_tree_node(run, &value.nodes.items[i])) < 0)
            break; /* note_fault has heard of it */
    return xmlXPathWrapNodeSet(set);
}

/* The callback's first argument lies below the other `count - 1` on the stack. */
static const void *part_of(xmlXPathParserContext *parser, int count)
{
    const struct xpath_libxml2 *libxml2 = parser->context->userData;
    return libxml2->parts.items[(size_t)parser->valueTab[parser->valueNr - count]->floatval];
}

static struct xpath_run *run_of(xmlXPathParserContext *parser)
{
    return ((struct xpath_libxml2 *)parser->context->userData)->run;
}

static void answer(xmlXPathParserContext *parser, struct xpath_value value)
{
    xmlXPathFreeObject(valuePop(parser));
    valuePush(parser, must_alloc(export(run_of(parser), value)));
}

static void callback_value(xmlXPathParserContext *parser, int count)
{
    struct xpath_run *run = run_of(parser);
    struct arena mark = run->scratch;
    const struct xpath_expr *expr = part_of(parser, count);
    struct xpath_value *args = arena_alloc(&run->scratch, expr->args.count * sizeof *args);
    for (size_t i = expr->args.count; i--;)
        args[i] = import(run, valuePop(parser), expr->args.items[i]->type);
    struct xpath_call call = {.run = run, .expr = expr, .args = args, .count = expr->args.count};
    struct xpath_node document = xpath_document_node(xpath_index_of(run, IN_RECORD));
    if (expr->kind == EXPR_CALL)
        answer(parser, expr->function->body(&call));
    else if (expr->kind == EXPR_PATH)
        answer(parser, xpath_of_nodes((struct xpath_nodes){&document, 1}));
    else
        answer(parser, expr->kind == EXPR_FILTER ? args[0] : expr->constant);
    xpath_run_rewind(run, &mark);
}

static void callback_named(xmlXPathParserContext *parser, int count)
{
    const struct xpath_step *step = part_of(parser, count);
    struct slice name = xpath_tree_source(run_of(parser), parser->context->node).name;
    bool passes = step->test == TEST_INSTRUCTION ? slice_equal(name, step->name)
                                                 : name.len && xpath_name_passes(step, name);
    answer(parser, xpath_of_boolean(passes));
}

static void note_fault(void *data, xmlError *fault)
{
    struct xpath_libxml2 *libxml2 = data;
    if (!libxml2->fault)
        libxml2->fault = fault->code;
}

struct xpath_libxml2 *xpath_libxml2_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    struct xpath_libxml2 *libxml2 = xcalloc(1, sizeof *libxml2);
    xmlXPathContext *context = libxml2->context = must_alloc(xmlXPathNewContext(NULL));
    context->userData = libxml2;
    context->error = note_fault;
    if (xmlXPathRegisterFunc(context, BAD_CAST XPATH_CALLBACK_VALUE, callback_value) < 0 ||
        xmlXPathRegisterFunc(context, BAD_CAST XPATH_CALLBACK_NAMED, callback_named) < 0)
        must_alloc(NULL);
    return libxml2;
}

void xpath_libxml2_free(struct xpath_libxml2 *libxml2)
{
    if (!libxml2)
        return;
    while (libxml2->fallbacks) {
        struct xpath_fallback *fallback = libxml2->fallbacks;
        libxml2->fallbacks = fallback->next;
        xmlXPathFreeCompExpr(fallback->compiled);
        free(fallback);
    }
    xmlXPathFreeContext(libxml2->context);
    free(libxml2->parts.items);
    free(libxml2);
}

static void ignore_message(void *data, const char *format, ...)
{
    (void)data;
    (void)format;
}

struct handlers {
    xmlGenericErrorFunc generic;
    xmlStructuredErrorFunc structured;
    void *generic_data, *structured_data;
};

/* Some faults bypass the context and go to the thread's handlers, which print by default. */
static struct handlers catch_faults(struct xpath_libxml2 *libxml2)
{
    struct handlers old = {xmlGenericError, xmlStructuredError, xmlGenericErrorContext,
                           xmlStructuredErrorContext};
    xmlSetGenericErrorFunc(NULL, ignore_message);
    xmlSetStructuredErrorFunc(libxml2, note_fault);
    libxml2->fault = 0;
    return old;
}

static void restore_handlers(struct handlers old)
{
    xmlSetGenericErrorFunc(old.generic_data, old.generic);
    xmlSetStructuredErrorFunc(old.structured_data, old.structured);
}

struct xpath_fallback *xpath_fallback_compile(struct xpath_libxml2 *libxml2,
                                              const struct xpath_expr *expr, struct error *err)
{
    struct buf text = {0};
    xpath_rewrite(expr, &libxml2->parts, &text);
    struct handlers old = catch_faults(libxml2);
    xmlXPathCompExpr *compiled = xmlXPathCtxtCompile(libxml2->context, BAD_CAST buf_text(&text));
    restore_handlers(old);
    buf_free(&text);
    if (!compiled) {
        error_set(err, ERR_USAGE, "too complex for libxml2 (its error %d)", libxml2->fault);
        return NULL;
    }
    struct xpath_fallback *fallback = xmalloc(sizeof *fallback);
    *fallback = (struct xpath_fallback){libxml2, compiled, expr->type, libxml2->fallbacks};
    return libxml2->fallbacks = fallback;
}

struct xpath_value xpath_fallback_evaluate(struct xpath_run *run,
                                           const struct xpath_fallback *fallback,
                                           const struct xpath_focus *focus)
{
    struct xpath_libxml2 *libxml2 = fallback->libxml2;
    xmlXPathContext *context = libxml2->context;
    libxml2->run = run;
    context->node = xpath_tree_node(run, focus->node);
    context->doc = context->node->doc;
    context->proximityPosition = (int)focus->position;
    context->contextSize = (int)focus->size;
    if (run->failed)
        return import(run, NULL, fallback->type);
    struct handlers old = catch_faults(libxml2);
    xmlXPathObject *result = xmlXPathCompiledEval(fallback->compiled, context);
    restore_handlers(old);
    if ((!result || libxml2->fault) && xpath_run_fail(run)) {
        error_set(run->err, ERR_BAD_INPUT,
                  "the record or the expression is too large for libxml2 (its error %d)",
                  libxml2->fault);
        error_hint(run->err, "Use child, descendant and parent steps, which have no such limit.");
    }
    return import(run, result, fallback->type);
}
