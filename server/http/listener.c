/* From --host and --port to a bound socket. */
#include "server/http/listener.h"

#include "server/log.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

bool hg_is_loopback(const char *address) {
    struct in6_addr six;
    unsigned char four[4];
    if (inet_pton(AF_INET, address, four) == 1) {
        return four[0] == IN_LOOPBACKNET;
    }
    return inet_pton(AF_INET6, address, &six) == 1 &&
           (IN6_IS_ADDR_LOOPBACK(&six) ||
            (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == IN_LOOPBACKNET));
}

bool hg_resolve(const hg_settings *settings, hg_address *address) {
    char host[NI_MAXHOST], port[16];
    const char *given = settings->host + (settings->host[0] == '[');
    snprintf(host, sizeof host, "%.*s", (int)strcspn(given, "]"), given);
    snprintf(port, sizeof port, "%ld", settings->port);
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) {
        hg_log(HG_LOG_ERROR, "--host %s is not an address (%s). Give one such as 127.0.0.1.",
               settings->host, gai_strerror(failure));
        return false;
    }
    /* A name such as localhost may have both kinds, and more clients try IPv4. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next) {
        chosen = chosen->ai_next;
    }
    *address = (hg_address){.length = chosen->ai_addrlen};
    memcpy(&address->storage, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

bool hg_listen(const hg_settings *settings, hg_listener *listener) {
    hg_address address = {0};
    if (!hg_resolve(settings, &address)) {
        return false;
    }
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo(&address.any, address.length, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    listener->loopback = hg_is_loopback(host);
    if (!listener->loopback && !settings->token && !settings->no_auth) {
        hg_log(HG_LOG_ERROR,
               "Other machines could reach %s, so it needs a token: give --token-file or "
               "HINGED_TOKEN. If something else keeps strangers out, give --no-auth.",
               host);
        return false;
    }
    int on = 1;
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(fd, &address.any, address.length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address.any, &address.length) != 0) {
        hg_log(HG_LOG_ERROR, "Cannot listen on %s, port %ld: %s. Choose another --%s.", host,
               settings->port, strerror(errno), errno == EADDRNOTAVAIL ? "host" : "port");
        if (fd >= 0) {
            close(fd);
        }
        return false;
    }
    getnameinfo(&address.any, address.length, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    snprintf(listener->url, sizeof listener->url,
             strchr(host, ':') ? "%s://[%s]:%.5s" : "%s://%s:%.5s",
             settings->tls_cert ? "https" : "http", host, port);
    listener->socket = fd;
    return true;
}
