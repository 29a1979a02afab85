// The host never sees the value that would end its loop.
int main(void) {
    double error = 1;
    #pragma acc data copyin(error)
    for (;;) { // warning: watchdog
        #pragma acc serial
        error /= 2;
        if (error < 0.1) break; // error: stale-host-read
    }
}
