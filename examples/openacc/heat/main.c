// Heats one end of a rod, and prints how warm the cell beside it becomes.
#include <stdio.h>
#include <stdlib.h>

#include "rod.h"

int main(int argc, char **argv) {
    if (argc != 3 || atoi(argv[1]) < 3) {
        fprintf(stderr, "usage: heat CELLS STEPS\n");
        return 2;
    }
    int cells = atoi(argv[1]), steps = atoi(argv[2]);
    double *heat = calloc(cells, sizeof *heat), *next = calloc(cells, sizeof *next);
    if (!heat || !next)
        return 1;
    heat[0] = 100;

    #pragma acc data copy(heat[0:cells]) create(next[0:cells])
    for (int step = 0; step < steps; step++)
        diffuse(heat, next, cells);

    printf("%.2f\n", heat[1]);
    free(heat);
    free(next);
    return 0;
}
