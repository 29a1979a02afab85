// A recursion whose end the data never reaches.
#pragma acc routine seq
static int depth(int n) {
    return n == 0 ? 0 : 1 + depth(n - 2); // error: endless-recursion
}

int main(void) {
    #pragma acc serial
    depth(7);
}
