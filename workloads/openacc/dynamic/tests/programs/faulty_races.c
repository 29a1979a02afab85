// Races, most of them through subscripts that reading cannot settle.
enum { N = 64 };
int to[N], a[N], b[N], grid[N][N];
char bytes[N];

static void iterations(int one) {
    #pragma acc parallel loop
    for (int i = 0; i < N; i++) a[to[i]] = i; // error: write-write-race
    #pragma acc parallel loop
    for (int i = 0; i < N; i++) bytes[to[i]] = 1; // warning: write-write-race
    #pragma acc parallel loop
    for (int i = 0; i < N - 1; i++) a[i] = a[i + one]; // error: read-write-race
    #pragma acc kernels loop independent
    for (int i = 0; i < N; i++) b[to[i]] += 1; // error: read-write-race
    #pragma acc parallel loop collapse(2)
    for (int i = 0; i < N; i++)
        for (int j = 1; j < N; j++) grid[i][j] = grid[i][j - one]; // error: read-write-race
    #pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        #pragma acc atomic
        a[to[i]]++;
        b[i] = a[to[i]]; // error: read-write-race
    }
}

static void own_variables(void) {
    int sum = 0, t, scratch[2];
    #pragma acc parallel loop
    for (int i = 0; i < N; i++) sum = sum + i; // error: missing-reduction
    #pragma acc parallel loop gang
    for (int i = 0; i < N; i++) {
        int shared[2], row = 0;
        #pragma acc loop vector
        for (int j = 0; j < N; j++) shared[to[j] % 2] = j; // error: write-write-race
        #pragma acc loop vector
        for (int j = 0; j < N; j++) row += j; // error: missing-reduction
    }
    #pragma acc parallel loop private(t, scratch)
    for (int i = 0; i < N; i++) {
        if (i == 0) t = scratch[0] = 0;
        a[i] = t; // error: uninitialised-private
        b[i] = scratch[0]; // error: uninitialised-private
    }
}

static void gang_loops(void) {
    #pragma acc parallel
    {
        #pragma acc loop gang
        for (int i = 0; i < N; i++) a[i] = b[i] = i;
        #pragma acc loop gang
        for (int i = 0; i < N; i++) {
            grid[0][i] = a[i]; // warning: missing-barrier
            grid[1][i] = b[N - 1 - i]; // error: missing-barrier
        }
    }
    #pragma acc kernels // warning: serial-region
    for (int i = 1; i < N; i++) a[i] = a[to[i]] + 1;
}

static void queues(void) {
    #pragma acc data copy(a, b)
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < N; i++) b[i] = a[i];
        #pragma acc parallel loop async(2)
        for (int i = 0; i < N; i++) a[i] += 1; // error: queue-race
        #pragma acc update self(b) // error: queue-race
        #pragma acc wait
        #pragma acc update self(a) async(1)
        #pragma acc wait(2)
        to[0] = a[0]; // error: queue-race
        #pragma acc wait
        #pragma acc update device(b) async(1)
        #pragma acc parallel loop async(2)
        for (int i = 0; i < N; i++) a[i] = b[i]; // error: queue-race
        b[0] = 7; // error: queue-race
        #pragma acc wait
    }
    #pragma acc parallel async(5) // warning: missing-wait
    {}
}

int main(void) {
    for (int i = 0; i < N; i++) to[i] = i / 2;
    iterations(1), own_variables(), gang_loops(), queues();
}
