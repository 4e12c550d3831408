#include <expat.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>

typedef void (*locationd_xml_start)(void *context, const char *name, const char **attributes);
typedef void (*locationd_xml_end)(void *context, const char *name);
typedef void (*locationd_xml_text)(void *context, const char *text, int length);

// Teaches expat an encoding of one byte a character, such as windows-1252.
static inline int locationd_xml_describe_encoding(void *unused, const char *name, XML_Encoding *encoding) {
    iconv_t converter = iconv_open("WCHAR_T", name);
    if (converter == (iconv_t)-1) return XML_STATUS_ERROR;
    for (int value = 0; value < 256; value++) {
        char byte = (char)value, *input = &byte, *output = (char *)&encoding->map[value];
        size_t input_left = 1, output_left = sizeof(int);
        iconv(converter, &input, &input_left, &output, &output_left);
        // Some encodings hold a letter back, in case an accent follows.
        iconv(converter, NULL, NULL, &output, &output_left);
        if (output_left > 0) encoding->map[value] = -1;
    }
    iconv_close(converter);
    return XML_STATUS_OK;
}

static inline XML_Parser locationd_xml_create(void) {
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUnknownEncodingHandler(parser, locationd_xml_describe_encoding, NULL);
    return parser;
}

static inline void locationd_xml_use_utf8(XML_Parser parser) { XML_SetEncoding(parser, "UTF-8"); }
static inline void locationd_xml_destroy(XML_Parser parser) { XML_ParserFree(parser); }
static inline void locationd_xml_stop(XML_Parser parser) { XML_StopParser(parser, XML_FALSE); }

static inline void locationd_xml_set_handlers(
    XML_Parser parser, void *context, locationd_xml_start start, locationd_xml_end end, locationd_xml_text text
) {
    XML_SetUserData(parser, context);
    XML_SetElementHandler(parser, start, end);
    XML_SetCharacterDataHandler(parser, text);
}

// Returns NULL, or else what is wrong.
static inline const char *locationd_xml_parse(XML_Parser parser, const void *bytes, int count, bool is_last) {
    if (XML_Parse(parser, bytes, count, is_last) == XML_STATUS_OK) return NULL;
    const char *cause = XML_ErrorString(XML_GetErrorCode(parser));
    return cause ? cause : "unreadable";
}

// The function that replaces this one is new in expat 2.9, and a program that calls it needs that library to start.
static inline uint64_t locationd_xml_line(XML_Parser parser) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
    return XML_GetCurrentLineNumber(parser);
#pragma clang diagnostic pop
}
