/* What this process may use of the machine. libuv's own answers miss cgroup limits. */
#pragma once

#include <stddef.h>

/* The CPUs that affinity and the quota allow, rounded up. */
long hg_machine_cpus(void);
/* The smaller of RAM and the cgroup's limit, in bytes. */
size_t hg_machine_memory(void);
/* How much of it the process has now; 0 if that cannot be told. */
size_t hg_machine_resident(void);

typedef struct {
    double cpus; /* INFINITY where there is no limit */
    double bytes;
} hg_cgroup_limits;

/* The tightest limits, in either version of cgroups, on the groups that the file `membership` lists
 * and on their ancestors. */
hg_cgroup_limits hg_cgroup_read(const char *membership, const char *mount);
