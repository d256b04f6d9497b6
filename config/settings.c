/* Fills the settings from defaults, the file, variables and flags, and checks them together. */
#include "config/settings.h"

#include "config/machine.h"
#include "config/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SETTINGS = 64, LONGEST_LINE = 64 << 10 };

/* In rising order of precedence. */
typedef enum { FROM_DEFAULT, FROM_FILE, FROM_VARIABLE, FROM_FLAG } source;

typedef struct {
    hg_settings *settings;
    source sources[MAX_SETTINGS];
    char *error;
} loader;

__attribute__((format(printf, 2, 3))) static bool refuse(loader *l, const char *format, ...) {
    if (!*l->error) {
        va_list values;
        va_start(values, format);
        vsnprintf(l->error, HG_SETTINGS_ERROR_SIZE, format, values);
        va_end(values);
    }
    return false;
}

/* Underscores count as hyphens, and case is ignored. */
static const hg_setting *find_setting(const char *name, size_t length) {
    const hg_setting *setting;
    for (size_t i = 0; (setting = hg_setting_at(i)); i++) {
        size_t at = 0;
        while (at < length &&
               setting->name[at] == (name[at] == '_' ? '-' : tolower((unsigned char)name[at]))) {
            at++;
        }
        if (at == length && !setting->name[at]) {
            return setting;
        }
    }
    return NULL;
}

/* The position of `word` among words with | between them, or -1. */
static long find_word(const char *words, const char *word) {
    for (long position = 0; *words; position++) {
        size_t length = strcspn(words, "|");
        if (length == strlen(word) && strncasecmp(words, word, length) == 0) {
            return position;
        }
        words += length + (words[length] == '|');
    }
    return -1;
}

/* NaN unless the text is a number in the setting's range, with a unit if it has any. */
static double read_number(const hg_setting *setting, const char *text) {
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text) {
        return NAN;
    }
    unit += strspn(unit, " ");
    if (*unit && setting->type == HG_SETTING_BYTES) {
        long position = find_word("B|B|B|B|K|KB|Ki|KiB|M|MB|Mi|MiB|G|GB|Gi|GiB|T|TB|Ti|TiB", unit);
        number = position < 0 ? NAN : floor(ldexp(number, 10 * (int)(position / 4)));
    } else if (*unit) {
        long position = setting->type == HG_SETTING_SECONDS ? find_word("s|m|h", unit) : -1;
        number = position < 0 ? NAN : number * pow(60, (double)position);
    }
    bool whole = setting->type == HG_SETTING_SECONDS || number == floor(number);
    return whole && number >= setting->min && number <= setting->max ? number : NAN;
}

static bool refuse_value(loader *l, const hg_setting *setting, const char *text,
                         const char *place) {
    switch (setting->type) {
    case HG_SETTING_SWITCH:
        return refuse(l, "%s takes true or false, not \"%s\".", place, text);
    case HG_SETTING_WORD:
        return refuse(l, "%s takes one of %s, not \"%s\".", place, setting->placeholder, text);
    case HG_SETTING_BYTES:
        return refuse(l, "%s takes a size in bytes, such as 512M or 2G, from %.0f up, not \"%s\".",
                      place, setting->min, text);
    default:
        return refuse(l, "%s takes %s from %.10g to %.10g, not \"%s\".", place,
                      setting->type == HG_SETTING_SECONDS ? "seconds" : "a whole number",
                      setting->min, setting->max, text);
    }
}

static bool store_text(loader *l, char **member, const char *text) {
    free(*member);
    *member = *text ? strdup(text) : NULL;
    return *member || !*text || refuse(l, "There is no memory for the settings.");
}

static source *source_of(loader *l, const hg_setting *setting) {
    return &l->sources[setting - hg_setting_at(0)];
}

/* Does nothing if a stronger source has spoken. `place` names this one in an error. */
static bool assign(loader *l, const hg_setting *setting, const char *text, source from,
                   const char *place) {
    if (*source_of(l, setting) > from) {
        return true;
    }
    *source_of(l, setting) = from;
    void *member = (char *)l->settings + setting->offset;
    if (setting->type == HG_SETTING_TEXT) {
        return *text || from == FROM_FILE ? store_text(l, member, text)
                                          : refuse(l, "%s needs a value.", place);
    }
    double value;
    if (setting->type == HG_SETTING_SWITCH) {
        value = (double)find_word("false|true|0|1|no|yes|off|on", text);
    } else if (setting->type == HG_SETTING_WORD) {
        value = (double)find_word(setting->placeholder, text);
    } else {
        value = read_number(setting, text);
    }
    if (!(value >= 0)) {
        return refuse_value(l, setting, text, place);
    }
    if (setting->type == HG_SETTING_SWITCH) {
        *(bool *)member = (long)value % 2;
    } else if (setting->type == HG_SETTING_SECONDS) {
        *(double *)member = value;
    } else if (setting->type == HG_SETTING_BYTES) {
        *(size_t *)member = (size_t)value;
    } else {
        *(long *)member = (long)value;
    }
    return true;
}

static bool read_flags(loader *l, int count, char *const *flags) {
    for (int i = 0; i < count; i++) {
        const char *flag = flags[i];
        size_t length = strcspn(flag, "=");
        const hg_setting *setting =
            strncmp(flag, "--", 2) == 0 ? find_setting(flag + 2, length - 2) : NULL;
        if (!setting) {
            return refuse(l, "There is no flag %.*s. hinged --help lists them.", (int)length, flag);
        }
        bool has_next = i + 1 < count && strncmp(flags[i + 1], "--", 2) != 0;
        const char *text = flag[length]                         ? flag + length + 1
                           : has_next                           ? flags[++i]
                           : setting->type == HG_SETTING_SWITCH ? "true"
                                                                : "";
        char place[64];
        snprintf(place, sizeof place, "--%s", setting->name);
        if (!assign(l, setting, text, FROM_FLAG, place)) {
            return false;
        }
    }
    return true;
}

/* An empty variable counts as unset, as it does for XDG_DATA_HOME. So does the HINGED_PORT that
 * Kubernetes gives every pod once there is a Service named hinged. */
static bool is_set(const char *name, const char *text) {
    return text && *text && !(strcmp(name, "HINGED_PORT") == 0 && strncmp(text, "tcp://", 6) == 0);
}

static bool read_variables(loader *l) {
    const hg_setting *setting;
    for (size_t i = 0; (setting = hg_setting_at(i)); i++) {
        char name[64];
        snprintf(name, sizeof name, "HINGED_%s", setting->name);
        for (char *letter = name; *letter; letter++) {
            *letter = (char)(*letter == '-' ? '_' : toupper(*letter));
        }
        const char *text = getenv(name);
        if (is_set(name, text) && !assign(l, setting, text, FROM_VARIABLE, name)) {
            return false;
        }
    }
    return true;
}

static int take_line(void *context, const char *section, const char *name, const char *value) {
    (void)section;
    loader *l = context;
    const hg_setting *setting = find_setting(name, strlen(name));
    if (!setting || setting->offset == offsetof(hg_settings, config)) {
        return refuse(l, "There is no setting \"%s\". hinged --help lists them.", name);
    }
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    char *text = strndup(value + quoted, quoted ? length - 2 : length);
    bool taken = text && assign(l, setting, text, FROM_FILE, name);
    free(text);
    return taken;
}

static bool read_file(loader *l, const char *path) {
    static char comment_marks[] = ";#";
    char *text = hg_read_text_file(path);
    if (!text) {
        return refuse(l, "The config file %s cannot be read: %s.", path, strerror(errno));
    }
    ini_allow_multiline = false;
    ini_inline_comment_prefixes = comment_marks;
    ini_stop_on_first_error = true;
    ini_max_line = LONGEST_LINE;
    int line = ini_parse_string(text, take_line, l);
    free(text);
    if (line == 0) {
        return true;
    }
    char reason[HG_SETTINGS_ERROR_SIZE];
    snprintf(reason, sizeof reason, "%s", *l->error ? l->error : "Write it as name = value.");
    *l->error = '\0';
    return refuse(l, "%s, line %d: %s", path, line, reason);
}

static void trim(char *text) {
    static const char space[] = " \t\r\n", byte_order_mark[] = "\xEF\xBB\xBF";
    const char *start = text + (strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0);
    start += strspn(start, space);
    size_t length = strlen(start);
    while (length > 0 && strchr(space, start[length - 1])) {
        length--;
    }
    memmove(text, start, length);
    text[length] = '\0';
}

/* A token and its file are one setting in two forms, so the stronger source wins. */
static bool settle_token(loader *l, const char *name, char **token, const char *file) {
    char file_name[64];
    snprintf(file_name, sizeof file_name, "%s-file", name);
    source direct = *source_of(l, find_setting(name, strlen(name)));
    source filed = *source_of(l, find_setting(file_name, strlen(file_name)));
    if (*token && file && direct == filed) {
        return refuse(l, "Give either --%s or --%s, not both.", name, file_name);
    }
    if (file && (!*token || filed > direct)) {
        free(*token);
        *token = hg_read_text_file(file);
        if (!*token) {
            return refuse(l, "--%s: %s cannot be read: %s.", file_name, file, strerror(errno));
        }
    }
    if (!*token) {
        return true;
    }
    trim(*token);
    return (**token && !strpbrk(*token, "\r\n")) ||
           refuse(l, "The %s must be one line of text. `openssl rand -hex 32` makes one.", name);
}

static bool find_data_dir(loader *l) {
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    bool has_data = data && *data == '/';
    if (!has_data && !(home && *home)) {
        return true; /* for the daemon to refuse: a health check needs none */
    }
    char path[FILENAME_MAX];
    snprintf(path, sizeof path, has_data ? "%s/hinged" : "%s/.local/share/hinged",
             has_data ? data : home);
    return store_text(l, &l->settings->data_dir, path);
}

static bool settle(loader *l) {
    hg_settings *s = l->settings;
    if (!s->threads) {
        s->threads = (long)fmin((double)hg_machine_cpus(), find_setting("threads", 7)->max);
    }
    s->max_jobs = s->max_jobs ? s->max_jobs : s->threads;
    s->memory_limit = s->memory_limit ? s->memory_limit : hg_machine_memory() / 4 * 3;
    if (!s->host) {
        return refuse(l, "host needs a value.");
    }
    if (s->model_name && !s->read_only) {
        return refuse(l, "--model-name names exported files, which only --read-only serves.");
    }
    if (!s->tls_cert != !s->tls_key) {
        return refuse(l, "--tls-cert and --tls-key go together: give both.");
    }
    if (!(s->data_dir || find_data_dir(l)) || !settle_token(l, "token", &s->token, s->token_file) ||
        !settle_token(l, "predict-token", &s->predict_token, s->predict_token_file)) {
        return false;
    }
    if (s->predict_token && (!s->token || strcmp(s->token, s->predict_token) == 0)) {
        return refuse(l, "A predict-only token needs a different main token beside it: give "
                         "--token-file or HINGED_TOKEN.");
    }
    return true;
}

bool hg_settings_load(hg_settings *settings, int n_flags, char *const *flags,
                      char error[HG_SETTINGS_ERROR_SIZE]) {
    *settings = (hg_settings){0};
    *error = '\0';
    loader l = {.settings = settings, .error = error};
    const hg_setting *setting;
    for (size_t i = 0; (setting = hg_setting_at(i)); i++) {
        if (setting->fallback && !assign(&l, setting, setting->fallback, FROM_DEFAULT, "")) {
            return false;
        }
    }
    return read_flags(&l, n_flags, flags) && read_variables(&l) &&
           (!settings->config || read_file(&l, settings->config)) && settle(&l);
}

void hg_settings_free(hg_settings *settings) {
    const hg_setting *setting;
    for (size_t i = 0; (setting = hg_setting_at(i)); i++) {
        if (setting->type == HG_SETTING_TEXT) {
            free(*(char **)(void *)((char *)settings + setting->offset));
        }
    }
    *settings = (hg_settings){0};
}
