/* The input is a sheet's XML, then after a NUL the shared strings'. The target zips them, so that checksums hold. */
#include <zip.h>

#include "fuzz.h"

#define SHEETS "xmlns='http://schemas.openxmlformats.org/spreadsheetml/2006/main'"
#define OFFICE "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
#define LINKS(links)                                                                                                   \
    "<Relationships xmlns='http://schemas.openxmlformats.org/package/2006/relationships'>" links "</Relationships>"
#define LINK(kind, target) "<Relationship Id='" kind "' Type='" OFFICE "/" kind "' Target='" target "'/>"

static const char *const fixed_parts[][2] = {
    {"[Content_Types].xml", "<Types xmlns='http://schemas.openxmlformats.org/package/2006/content-types'/>"},
    {"_rels/.rels", LINKS(LINK("officeDocument", "xl/workbook.xml"))},
    {"xl/_rels/workbook.xml.rels", LINKS(LINK("worksheet", "worksheets/sheet1.xml") LINK("styles", "styles.xml")
                                             LINK("sharedStrings", "sharedStrings.xml"))},
    {"xl/workbook.xml", "<workbook " SHEETS " xmlns:r='" OFFICE
                        "'><sheets><sheet name='A' sheetId='1' r:id='worksheet'/></sheets></workbook>"},
    {"xl/styles.xml", "<styleSheet " SHEETS "><numFmts><numFmt numFmtId='164' formatCode='00000'/></numFmts><cellXfs>"
                      "<xf numFmtId='0'/><xf numFmtId='14'/><xf numFmtId='22'/><xf numFmtId='21'/><xf numFmtId='46'/>"
                      "<xf numFmtId='164'/></cellXfs></styleSheet>"},
};

static void add_part(zip_t *zip, const char *name, Bytes xml) {
    zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, xml.data, xml.size, 0), 0);
    ASSERT(index >= 0);
    zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0);
}

static void write_workbook(Bytes sheet, Bytes strings, Buffer *out) {
    zip_source_t *file = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(file, ZIP_TRUNCATE, NULL);
    zip_source_keep(file);
    for (size_t i = 0; i < COUNT_OF(fixed_parts); i++) add_part(zip, fixed_parts[i][0], bytes_of(fixed_parts[i][1]));
    add_part(zip, "xl/worksheets/sheet1.xml", sheet);
    add_part(zip, "xl/sharedStrings.xml", strings);
    zip_stat_t written;
    bool is_read = zip_close(zip) == 0 && zip_source_stat(file, &written) == 0 && buffer_resize(out, written.size) &&
                   zip_source_open(file) == 0 && zip_source_read(file, out->data, out->size) > 0;
    ASSERT(is_read);
    zip_source_free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    unsigned choices = fuzz_take_choices(&input);
    ReadOptions options = {.on_error = choices & 1 ? ON_ERROR_SKIP_ROWS : ON_ERROR_HOLD,
                           .no_header = choices & 2,
                           .range = choices & 4 ? "B2:D" : NULL,
                           .skip_footer = choices & 8 ? 1 : 0,
                           .types = {(const char *[]){"id=integer"}, choices & 16 ? 1 : 0}};
    Bytes sheet = {input.data, strnlen((const char *)input.data, input.size)};
    Buffer workbook = {0};
    write_workbook(sheet, sheet.size < input.size ? bytes_from(input, sheet.size + 1) : BYTES("<sst " SHEETS "/>"),
                   &workbook);
    fuzz_read_twice("a.xlsx", buffer_bytes(&workbook), &options);
    buffer_free(&workbook);
    return 0;
}
