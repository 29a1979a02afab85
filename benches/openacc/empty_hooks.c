// Preloaded in place of the hooks of gemm's inner loop, these leave the cost of calling them. The
// results are then wrong, since no data reaches the device.
void __tsan_read8(void *at) {}
void __tsan_write8(void *at) {}
void skerry_iteration(int loop) {}
