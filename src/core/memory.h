/* How much memory there is. */
#ifndef SLG_CORE_MEMORY_H
#define SLG_CORE_MEMORY_H

/* In bytes: the machine's memory, or the limit of the container or batch job if that is less. */
double slg_memory_size(void);

/* The least limit on the control groups that the file `membership` lists and on their ancestors, in
 * the hierarchies under `mount`. Infinity if there is none. */
double slg_cgroup_limit(const char *membership, const char *mount);

#endif
