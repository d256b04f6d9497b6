/* By getdelim(), since files under /proc and /sys do not know their size. */
#include "config/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

char *hg_read_text_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return NULL;
    }
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = getdelim(&text, &capacity, '\0', file);
    int failure = ferror(file) || !text ? errno : 0;
    fclose(file);
    if (failure || !text) {
        free(text);
        errno = failure;
        return NULL;
    }
    text[size > 0 ? size : 0] = '\0';
    return text;
}
