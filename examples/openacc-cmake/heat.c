#include "heat.h"

void heat_spread(double *rod, double *next, int cells, int steps) {
#ifdef HEAT_FAULT
    #pragma acc data copyin(rod[0:cells]) create(next[0:cells])
#else
    #pragma acc data copy(rod[0:cells]) create(next[0:cells])
#endif
    for (int step = 0; step < steps; step++) {
        #pragma acc parallel loop
        for (int i = 1; i < cells - 1; i++)
            next[i] = (rod[i - 1] + 2 * rod[i] + rod[i + 1]) / 4;

        #pragma acc parallel loop
        for (int i = 1; i < cells - 1; i++)
            rod[i] = next[i];
    }
}

double heat_total(const double *rod, int cells) {
    double total = 0;
    #pragma acc parallel loop copyin(rod[0:cells]) reduction(+:total)
    for (int i = 0; i < cells; i++)
        total += rod[i];
    return total;
}
