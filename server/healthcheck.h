/* `hinged --healthcheck`, for a container that has no curl. */
#pragma once

#include "config/settings.h"

/* Whether a daemon with these settings answers 200 on /readyz. If not, it logs why. */
bool hg_healthcheck(const hg_settings *settings);
