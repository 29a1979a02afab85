// Names that cannot simply be declared again.
#include <cassert>

namespace settings {
double step = 1, scratch = 7;
}
constexpr int acc_width(int n) { return 2 * n; }

int main() {
    double a[acc_width(4)] = {};
    const double weights[2] = {1, 2};
    #pragma acc data copy(a)
    {
        for (int round = 1; round <= 2; round++) {
            settings::step = round;
            #pragma acc parallel loop async firstprivate(weights)
            for (int i = 0; i < 8; i++) {
                settings::scratch = settings::step * weights[1];
                a[i] += settings::scratch;
            }
        }
        #pragma acc wait
    }
    assert(a[0] == 6 && settings::scratch > 0);
}
