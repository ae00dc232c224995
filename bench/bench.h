#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_BYTES = 16384 };

/* Does one piece of work on the first `bytes` bytes of `data`, which is aligned to 64. */
typedef void Work(uint8_t *data, size_t bytes);

struct Row {
    const char *name, *family, *peer_name;
    size_t bytes;
    Work *ours, *peer;
};

struct Times {
    double ours_ns, peer_ns;
};

/* What Cycloid itself takes on one source file. */
struct Cost {
    double build_seconds, build_peak_mib, verify_seconds;
};

/* rows.c */
extern const struct Row ROWS[];
extern const size_t ROW_COUNT;
void prepare_peers(void);

/* gimli_peer.c */
void gimli_peer(uint32_t state[12]);

/* measure.c */
bool outputs_agree(const struct Row *row);
struct Times time_row(const struct Row *row);
struct Cost measure_cost(const char *cycloid, const char *source, const char *name,
                         const char *directory);

#endif
