// Faults with the device's own memory, and with attached pointers.
#include <openacc.h>

struct pair { double x, y; };
#pragma acc routine seq
static struct pair make(double x) { return (struct pair){x, -x}; }

int main(void) {
    int host[8], *own = acc_malloc(sizeof host);
    struct pair pairs[2];
    acc_memcpy_from_device(host, own, sizeof host); // error: uninitialised-device-read
    #pragma acc parallel loop deviceptr(own)
    for (int i = 0; i <= 8; i++) own[i] = i; // error: outside-section
    #pragma acc parallel loop gang deviceptr(own)
    for (int i = 0; i < 7; i++) own[i] = own[i + 1]; // error: read-write-race
    host[0] = own[0]; // error: device-pointer
    acc_free(own);

    #pragma acc parallel loop
    for (int i = 0; i < 4; i++) pairs[i / 2] = make(i + 1); // error: write-write-race

    struct { int count, *data; } list = {8, host};
    #pragma acc data copyin(list, list.data[0:8])
    {
        #pragma acc update device(list.count)
        #pragma acc update device(list) // warning: unattached-pointer
    }
}
