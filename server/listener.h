/* The listening socket. */
#pragma once

#include "config/settings.h"

#include <netdb.h>

typedef struct {
    int socket;
    bool loopback;
    char url[NI_MAXHOST + 32];
} hg_listener;

/* Logs why it cannot. An address that the settings do not guard is refused before it is bound. */
bool hg_listen(const hg_settings *settings, hg_listener *listener);

/* `address` is numeric, with no brackets. */
bool hg_is_loopback(const char *address);
