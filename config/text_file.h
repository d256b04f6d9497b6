/* Reading a small file whole: settings, tokens, keys and the kernel's control files. */
#pragma once

/* Its text up to any NUL, for free(); or NULL, with errno set. */
char *hg_read_text_file(const char *path);
