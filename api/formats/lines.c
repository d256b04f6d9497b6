#include "api/formats/lines.h"

size_t hg_line_of(const char *text, const char *at) {
    size_t line = 1;
    for (; text < at; text++) {
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    }
    return line;
}

const char *hg_one_line_hint(const char *text) {
    return strpbrk(text, "\r\n") ? ""
                                 : " The body has no line breaks: if it came from a file, send it "
                                   "with curl's --data-binary, since -d strips them.";
}
