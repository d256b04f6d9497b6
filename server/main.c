#include "server/log.h"
#include "server/server.h"

#include <signal.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            hg_settings_print_help(stdout);
            return 0;
        }
        if (strcmp(argv[i], "--version") == 0) {
            puts("hinged " HG_VERSION);
            return 0;
        }
    }

    hg_settings settings;
    char error[HG_SETTINGS_ERROR_SIZE];
    int status = EXIT_USAGE;
    if (hg_settings_load(&settings, argc - 1, argv + 1, error)) {
        /* A client that has gone and a file that is too large are errors to report. */
        signal(SIGPIPE, SIG_IGN);
        signal(SIGXFSZ, SIG_IGN);
        hg_log_start(&settings);
        status = hg_serve(&settings);
        hg_log_stop();
    } else {
        fprintf(stderr, "hinged: %s\n", error);
    }
    hg_settings_free(&settings);
    return status;
}
