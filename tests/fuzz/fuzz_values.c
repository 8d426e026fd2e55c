/* Each line is a value. The type that they suggest must hold them all, and every instruction set must read them alike.
 */
#include "base/cpu.h"
#include "column/format.h"
#include "column/parse.h"
#include "fuzz.h"

enum { VALUES_MAX = 200 };

static const Type types[] = {{TYPE_BOOLEAN}, {TYPE_BYTE},     {TYPE_INTEGER},       {TYPE_LONG},
                             {TYPE_FLOAT},   {TYPE_DOUBLE},   {TYPE_DECIMAL, 9, 2}, {TYPE_DECIMAL, 38, 20},
                             {TYPE_DATE},    {TYPE_TIMESTAMP}};

static bool count_misfit(void *context, size_t index, Evidence evidence) {
    (void)index, (void)evidence;
    ++*(size_t *)context;
    return true;
}

/* Returns the number of misfits. */
static size_t read_as(Type type, const Spans *spans, ParseRules rules, Buffer *out) {
    Error error;
    size_t misfit_count = 0;
    rules.note_misfit = count_misfit;
    rules.context = &misfit_count;
    Column column = {.type = type}, nanos = {.type = {TYPE_INTEGER}};
    MUST(parse_column(spans, &rules, &(Survey){0}, &column, type.kind == TYPE_TIMESTAMP ? &nanos : NULL, &error));
    out->size = 0;
    for (size_t i = 0; i < column.count; i++) {
        format_value(&column, i, out);
        buffer_append_byte(out, '\n');
    }
    column_free(&column);
    column_free(&nanos);
    return misfit_count;
}

static void check_values(const Spans *spans, unsigned choices) {
    Buffer values = {0}, plain_values = {0};
    ParseRules rules = {.pinned = choices & 1};
    Survey survey = {0};
    parse_survey(spans, &(ParseRules){0}, &survey);
    NotationContext context = {.has_semicolons = choices & 2};
    notation_context_add(&context, survey.evidence);
    Settlement settled = notation_settle(&context, survey.evidence);
    rules.notation = settled.notation;
    Type suggested = evidence_type(settled.evidence), chosen = types[(choices >> 2) % COUNT_OF(types)];
    if (!settled.doubt && suggested.kind != TYPE_STRING) {
        size_t misfit_count = read_as(suggested, spans, rules, &values);
        ASSERT(!misfit_count);
    }
    read_as(chosen, spans, rules, &values);
    cpu_force_isa(ISA_PLAIN);
    read_as(chosen, spans, rules, &plain_values);
    ASSERT(bytes_equal(buffer_bytes(&values), buffer_bytes(&plain_values)));
    buffer_free(&values);
    buffer_free(&plain_values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    unsigned choices = fuzz_take_choices(&input);
    Buffer text = {0};
    buffer_append_zeros(&text, SPAN_FIRST_START);
    buffer_append_bytes(&text, input);
    buffer_append_zeros(&text, SPAN_MARGIN);
    uint32_t starts[VALUES_MAX + SPAN_SLACK], sizes[VALUES_MAX + SPAN_SLACK];
    Spans spans = {text.data, starts, sizes};
    for (size_t start = 0, end = 0; start < input.size && spans.count < VALUES_MAX; start = ++end) {
        while (end < input.size && input.data[end] != '\n') end++;
        starts[spans.count] = (uint32_t)(SPAN_FIRST_START + start);
        sizes[spans.count++] = (uint32_t)(end - start);
    }
    spans_end(&spans);
    if (spans.count) check_values(&spans, choices);
    buffer_free(&text);
    return 0;
}
