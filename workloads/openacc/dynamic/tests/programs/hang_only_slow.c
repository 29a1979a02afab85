// A program that makes progress is not accused.
int main(void) {
    #pragma acc parallel loop
    for (long i = 0; i < 1L << 36; i++) continue; // warning: not-checked
}
