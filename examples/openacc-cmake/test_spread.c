#include "heat.h"

int main(void) {
    double rod[9] = {0}, next[9];
    rod[4] = 16;
    heat_spread(rod, next, 9, 2);
    return rod[4] == 6 && rod[2] == 1 ? 0 : 1;
}
