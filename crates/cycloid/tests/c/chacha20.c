/* Checks chacha20_xor at every length against a plain implementation, between guard pages. */
#define _DEFAULT_SOURCE
#include "chacha20.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST = 2100, FILLER = 0xa5 };

static size_t page;

static void quarter(uint32_t *x, int a, int b, int c, int d) {
    static const int turns[4] = {16, 12, 8, 7};
    for (int step = 0; step < 4; step++) {
        int sum = step % 2 ? c : a, term = step % 2 ? d : b, mixed = step % 2 ? b : d;
        x[sum] += x[term];
        x[mixed] ^= x[sum];
        x[mixed] = x[mixed] << turns[step] | x[mixed] >> (32 - turns[step]);
    }
}

static void block(uint8_t *out, const uint8_t *key, const uint8_t *nonce, uint32_t counter) {
    uint32_t start[16], x[16];
    memcpy(start, "expand 32-byte k", 16);
    memcpy(start + 4, key, 32);
    start[12] = counter;
    memcpy(start + 13, nonce, 12);
    memcpy(x, start, sizeof x);
    for (int round = 0; round < 20; round++)
        for (int i = 0, skew = round % 2; i < 4; i++)
            quarter(x, i, 4 + (i + skew) % 4, 8 + (i + 2 * skew) % 4, 12 + (i + 3 * skew) % 4);
    for (int i = 0; i < 16; i++) x[i] += start[i];
    memcpy(out, x, sizeof x);
}

/* One page, with an unmapped one on each side. */
static uint8_t *guarded(void) {
    uint8_t *all = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED || mprotect(all + page, page, PROT_READ | PROT_WRITE)) abort();
    return all + page;
}

/* Against the guard below, against the one above, or at an odd address between them. */
static uint8_t *place(uint8_t *area, size_t length, int where) {
    return area + (where == 0 ? 0 : where == 1 ? page - length : 1 + length % 31 * 2);
}

static void randomise(uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) bytes[i] = (uint8_t)(rand() >> 7);
}

static int is_right(uint8_t *const areas[4], uint8_t *expected, size_t n, int where, int in_place) {
    uint8_t *out = place(areas[0], n, where), *input = in_place ? out : place(areas[1], n, where);
    uint8_t *key = place(areas[2], 32, where), *nonce = place(areas[3], 12, where), pad[64];
    /* For odd lengths the counter soon wraps. */
    uint32_t counter = n % 2 ? 0u - (uint32_t)(n % 13) : (uint32_t)rand();
    memset(areas[0], FILLER, page);
    memset(expected, FILLER, page);
    randomise(input, n);
    randomise(key, 32);
    randomise(nonce, 12);
    for (size_t i = 0; i < n; i++) {
        if (i % 64 == 0) block(pad, key, nonce, counter + (uint32_t)(i / 64));
        place(expected, n, where)[i] = input[i] ^ pad[i % 64];
    }
    chacha20_xor(out, input, n, key, nonce, counter);
    return memcmp(areas[0], expected, page) == 0;
}

int main(void) {
    page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *areas[4] = {guarded(), guarded(), guarded(), guarded()}, *expected = guarded();
    int calls = 0;
    for (size_t n = 0; n <= LONGEST; n++)
        for (int way = 0; way < 6; way++, calls++)
            if (!is_right(areas, expected, n, way % 3, way / 3)) {
                printf("wrong for length %zu, placement %d, in place %d\n", n, way % 3, way / 3);
                return 1;
            }
    printf("%d calls were right\n", calls);
    return 0;
}
