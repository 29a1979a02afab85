#pragma once

// One step of diffusion along a rod whose ends are held. Both arrays must be on the device.
void diffuse(double *restrict heat, double *restrict next, int cells);
