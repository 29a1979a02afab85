#include "rod.h"

void diffuse(double *restrict heat, double *restrict next, int cells) {
    #pragma acc parallel loop present(heat[0:cells], next[0:cells])
    for (int i = 1; i < cells - 1; i++)
        next[i] = (heat[i - 1] + 2 * heat[i] + heat[i + 1]) / 4;

    #pragma acc parallel loop present(heat[0:cells], next[0:cells])
    for (int i = 1; i < cells - 1; i++)
        heat[i] = next[i];
}
