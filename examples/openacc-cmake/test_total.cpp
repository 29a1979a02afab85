#include <vector>

#include "heat.h"

int main() {
    const std::vector<double> rod(100, 0.5);
    return heat_total(rod.data(), 100) == 50 ? 0 : 1;
}
