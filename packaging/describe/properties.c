#include <libxml/parser.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/embedded.h"
#include "common/conf/conf.h"
#include "packaging/describe/describe.h"

static const char opening[] =
    "# Properties\n\n"
    "This page is made from [conf/tagmill-default.xml](../conf/tagmill-default.xml) by\n"
    "`ninja -C build properties`. [Configuration](configuration.md) says where to set them. A "
    "second\n"
    "name is that of Hadoop 2.\n";

static bool is_named(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

static const char *text_of(const xmlNode *property, const char *name)
{
    for (const xmlNode *child = property->children; child; child = child->next)
        if (is_named(child, name) && child->children)
            return (const char *)child->children->content;
    return "";
}

/* On one line, and as text whatever Markdown would make of it. */
static void put_prose(struct slice text)
{
    text = slice_trim(text);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (is_blank(c) && is_blank(text.data[i - 1]))
            continue;
        if (strchr("\\|<*_`$[", c))
            putchar('\\');
        putchar(is_blank(c) ? ' ' : c);
    }
}

/* A comment is a title, and perhaps further sentences. */
static void put_heading(const char *comment)
{
    size_t title_len = strcspn(comment, ".");
    fputs("\n## ", stdout);
    put_prose((struct slice){comment, title_len});
    if (comment[title_len]) {
        fputs("\n\n", stdout);
        put_prose(slice_of(comment + title_len + 1));
    }
    puts("\n\n| Property | Default | |\n|---|---|---|");
}

static void put_default(const char *value)
{
    if (!*value)
        return;
    putchar('`');
    for (; *value; value++)
        printf(*value == '\t' ? "\\t" : *value == '|' ? "\\|" : "%c", *value);
    putchar('`');
}

static void put_property(const xmlNode *property)
{
    const char *name = text_of(property, "name"), *second = conf_hadoop2_name(name);
    printf("| `%s`", name);
    if (strcmp(name, second) != 0)
        printf("<br>`%s`", second);
    fputs(" | ", stdout);
    put_default(text_of(property, "value"));
    fputs(" | ", stdout);
    put_prose(slice_of(text_of(property, "description")));
    puts(" |");
}

void describe_properties(void)
{
    struct slice xml = embedded_find("conf/tagmill-default.xml")->content;
    xmlDoc *document = must_alloc(xmlReadMemory(xml.data, (int)xml.len, NULL, NULL, 0));
    fputs(opening, stdout);
    for (const xmlNode *node = xmlDocGetRootElement(document)->children; node; node = node->next)
        if (node->type == XML_COMMENT_NODE)
            put_heading((const char *)node->content);
        else if (is_named(node, "property"))
            put_property(node);
    xmlFreeDoc(document);
}
