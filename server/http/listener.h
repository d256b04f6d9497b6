/* The listening socket. */
#pragma once

#include "config/settings.h"

#include <netdb.h>

typedef struct {
    int socket;
    bool loopback;
    char url[NI_MAXHOST + 32];
} hg_listener;

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_storage storage;
    };
    socklen_t length;
} hg_address;

/* The address of --host and --port. Logs why there is none. */
bool hg_resolve(const hg_settings *settings, hg_address *address);

/* Logs why it cannot. An address that the settings do not guard is refused before it is bound. */
bool hg_listen(const hg_settings *settings, hg_listener *listener);

/* `address` is numeric, with no brackets. */
bool hg_is_loopback(const char *address);
