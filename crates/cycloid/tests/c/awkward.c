/* Compiled as C and as C++. */
#include "awkward.h"
#include "awkward.h"
#include <string.h>

#ifdef __cplusplus
#define XOR xor_
#else
#define XOR xor
#endif

int main(void) {
    Record record;
    Hidden hidden;
    uint8_t rows[2][4] = {{0}, {0}};
    Row_u16_2 wide = {{5, 6}};
    Row_u8_3 narrow = {{9, 0, 0}};
    uint64_t grid[2] = {1, 1};
    memset(&record, 0, sizeof record);
    memset(&hidden, 1, sizeof hidden);
    nothing();
    clear(grid, 1, &narrow);
    int right = double_(&record, &hidden, 21) == 42 && record.class_ == 0x01010101;
    right &= XOR(rows, 2, (const uint8_t *)"abc", 3, &wide) == 6 && rows[1][3] == 3;
    return !(right && grid[0] == 9 && grid[1] == 0);
}
