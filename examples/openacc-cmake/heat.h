/* Heat in a rod of cells, whose two ends keep their temperature. */
#ifndef HEAT_H
#define HEAT_H

#ifdef __cplusplus
extern "C" {
#endif

/* `next` is room for another `cells` values. */
void heat_spread(double *rod, double *next, int cells, int steps);
double heat_total(const double *rod, int cells);

#ifdef __cplusplus
}
#endif

#endif
