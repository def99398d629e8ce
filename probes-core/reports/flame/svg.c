#include "reports/cells.h"
#include "reports/coverage.h"
#include "reports/flame/call_tree.h"
#include "reports/flame/formats.h"

#include <math.h>

enum {
    ROW_HEIGHT = 17,
    HEADER_HEIGHT = 84,
    FOOTER_HEIGHT = 8,
    /* A change counts if it is this many times its sampling error. */
    SIGNIFICANCE = 3,
};

/* In percent of the graph. flame.js has the second too. */
#define NARROWEST_FRAME 0.02
#define NARROWEST_LABEL 1.5

static const char style[] =
    "text,input{font:12px Verdana,'DejaVu Sans',sans-serif}"
    "#title{font-size:17px}#reset{fill:#05c}#reset,.frame{cursor:pointer}"
    ".frame rect{width:100%;height:100%;stroke:#fff;stroke-width:.5}.frame:hover rect{stroke:#000}"
    ".match rect{fill:#e6e}.below{opacity:.55}.hidden,.narrow text{display:none}";

static const char script[] =
#include "flame-script.inc"
    ;

struct graph {
    GString *svg;
    const Profile *profile;
    const struct call_node *root;
    bool is_difference;
    uint32_t depth;
};

static void add_text(GString *svg, const char *text)
{
    g_autofree char *safe = escape_text(text);
    g_autofree char *markup = g_markup_escape_text(safe, -1);
    g_autoptr(GString) valid = g_string_new(markup);

    /* The two characters that are UTF-8 but not XML. */
    g_string_replace(valid, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(valid, "\xef\xbf\xbf", "\\uffff", 0);
    g_string_append(svg, valid->str);
}

static struct cell value_cell(const struct graph *graph, double value)
{
    return number_cell((uint64_t)value, graph->profile->is_time ? UNIT_DURATION : UNIT_COUNT);
}

/* From -1 to 1, and 0 if chance could explain it. */
static double change_of(const struct call_node *node)
{
    const double after = node->total[SIDE_AFTER];
    const double before = node->total[SIDE_BEFORE];
    const double variance = after * after / (double)MAX(node->samples[SIDE_AFTER], 1) +
                            before * before / (double)MAX(node->samples[SIDE_BEFORE], 1);
    const double change = after - before;

    return change * change < SIGNIFICANCE * SIGNIFICANCE * variance || node->width <= 0
               ? 0
               : change / MAX(after, before);
}

static void add_colour(const struct graph *graph, const struct call_node *node)
{
    static const guint cpu_hues[] = {[NODE_USER] = 2, [NODE_KERNEL] = 32, [NODE_JIT] = 95};
    static const guint off_cpu_hues[] = {[NODE_USER] = 205, [NODE_KERNEL] = 172, [NODE_JIT] = 95};
    const enum profile_kind kind = graph->profile->kind;
    const guint *hues = kind == PROFILE_OFF_CPU || kind == PROFILE_WAKERS ? off_cpu_hues : cpu_hues;
    const guint hash = g_str_hash(node->name);
    const double change = graph->is_difference ? change_of(node) : 0;

    if (change != 0)
        g_string_append_printf(graph->svg, "hsl(%d,90%%,%.0f%%)", change > 0 ? 0 : 215,
                               92 - 26 * fabs(change));
    else if (graph->is_difference || node->kind == NODE_REMARK || *node->name == '[')
        g_string_append(graph->svg, "#ddd");
    else
        g_string_append_printf(graph->svg, "hsl(%u,80%%,%u%%)", hues[node->kind] + hash % 20,
                               66 + hash / 20 % 10);
}

static void add_frame(const struct graph *graph, const struct call_node *node)
{
    const double width = 100 * node->width / graph->root->width;
    GString *svg = graph->svg;

    g_string_append_printf(
        svg, "<svg class=\"frame%s\" x=\"%.6f%%\" y=\"%u\" width=\"%.6f%%\" height=\"%d\"><title>",
        width < NARROWEST_LABEL ? " narrow" : "", 100 * node->left / graph->root->width,
        HEADER_HEIGHT + (graph->depth - node->depth) * ROW_HEIGHT, width, ROW_HEIGHT);
    add_text(svg, node->name);
    g_string_append(svg, node->kind == NODE_KERNEL ? " [kernel] (" : " (");
    if (graph->is_difference)
        g_string_append_printf(svg, "%s before, %s after",
                               value_cell(graph, node->total[SIDE_BEFORE]).text,
                               value_cell(graph, node->total[SIDE_AFTER]).text);
    else
        g_string_append_printf(svg, "%s samples, %s%s%.2f%%",
                               number_cell(node->samples[SIDE_AFTER], UNIT_COUNT).text,
                               graph->profile->is_time ? value_cell(graph, node->width).text : "",
                               graph->profile->is_time ? ", " : "", width);
    g_string_append(svg, ")</title><rect width=\"100%\" height=\"100%\" fill=\"");
    add_colour(graph, node);
    g_string_append(svg, "\"/><text x=\"3\" y=\"12.5\">");
    add_text(svg, node->name);
    g_string_append(svg, "</text></svg>\n");
}

static void add_header(const struct graph *graph)
{
    const Profile *profile = graph->profile;
    const Analysis *analysis = profile->analysis;
    g_autoptr(GString) remarks = g_string_new(NULL);
    GString *svg = graph->svg;

    g_string_append(svg, "<g><rect width=\"100%\" height=\"78\" fill=\"#fff\"/>\n"
                         "<text id=\"title\" x=\"8\" y=\"24\">");
    if (profile->kind == PROFILE_CPU)
        add_text(svg, profile->is_time ? "CPU time" : profile->source);
    else
        add_text(svg, profile->kind == PROFILE_EVENTS ? "Events" : "Time off the CPU");
    g_string_append(svg, " in ");
    add_text(svg, reader_name(analysis->reader));
    g_string_printf(remarks, "%s of trace. ",
                    duration_cell(analysis_end(analysis) - analysis_start(analysis)).text);
    if (graph->is_difference)
        g_string_append(remarks, "Red has grown and blue has shrunk, for traces of equal length. ");
    if (profile->left_out_blocks)
        g_string_append_printf(remarks, "%s short blocks are estimated from a sample. ",
                               number_cell(profile->left_out_blocks, UNIT_COUNT).text);
    coverage_add_as_text(analysis, remarks);
    g_string_append(svg, "</text>\n<text x=\"8\" y=\"46\" fill=\"#555\">");
    add_text(svg, g_strdelimit(remarks->str, "\n", ' '));
    g_string_append(
        svg, "</text>\n<text id=\"details\" x=\"8\" y=\"70\">Click to zoom; scroll for more; "
             "Escape resets.</text>\n"
             "<svg x=\"100%\" overflow=\"visible\"><foreignObject x=\"-210\" y=\"6\" width=\"206\" "
             "height=\"28\"><input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" "
             "placeholder=\"Search (Ctrl-F)\" style=\"width:190px\"/></foreignObject>\n"
             "<text id=\"matched\" x=\"-220\" y=\"22\" text-anchor=\"end\"/>\n"
             "<text id=\"reset\" class=\"hidden\" x=\"-12\" y=\"48\" text-anchor=\"end\">Reset "
             "zoom</text></svg></g>\n");
}

static bool is_drawn(const struct graph *graph, const struct call_node *node)
{
    return 100 * node->width >= NARROWEST_FRAME * graph->root->width;
}

GString *profile_as_svg(const Profile *profile, const Profile *before)
{
    g_autoptr(GPtrArray) nodes = call_tree_new(profile, before);
    struct graph graph = {g_string_new(NULL), profile, nodes->pdata[0], before != NULL, 0};

    for (guint i = 0; i < nodes->len; i++)
        if (is_drawn(&graph, nodes->pdata[i]))
            graph.depth = MAX(graph.depth, ((const struct call_node *)nodes->pdata[i])->depth);
    g_string_append_printf(
        graph.svg,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
        "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        HEADER_HEIGHT + (graph.depth + 1) * ROW_HEIGHT + FOOTER_HEIGHT, style);
    g_string_append(graph.svg,
                    "<svg id=\"frames\" x=\"0.5%\" width=\"99%\" overflow=\"visible\">\n");
    for (guint i = 0; i < nodes->len; i++)
        if (is_drawn(&graph, nodes->pdata[i]))
            add_frame(&graph, nodes->pdata[i]);
    g_string_append(graph.svg, "</svg>\n");
    add_header(&graph);
    g_string_append_printf(graph.svg, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
    return graph.svg;
}
