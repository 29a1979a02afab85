// The first iteration waits for the last.
int main(void) {
    int ready = 0;
    #pragma acc parallel loop gang copy(ready)
    for (int i = 0; i < 8; i++) {
        int seen = i;
        while (!seen) { // error: watchdog
            #pragma acc atomic read
            seen = ready;
        }
        #pragma acc atomic write
        ready = 1;
    }
}
