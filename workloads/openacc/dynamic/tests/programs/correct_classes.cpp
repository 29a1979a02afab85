// Correct C++: classes, templates, lambdas, references and containers.
#include <algorithm>
#include <cassert>
#include <complex>
#include <vector>

namespace numeric {
constexpr int lanes = 4;
const double half = std::sqrt(0.25);

template <class T> class Buffer {
    T *data;
    int count;

  public:
    explicit Buffer(int n) : data(new T[n]), count(n) {
        #pragma acc enter data copyin(this) create(data[0:count])
    }
    ~Buffer() {
        #pragma acc exit data delete(data[0:count], this[0:1])
        delete[] data;
    }
    #pragma acc routine seq
    T &operator[](int i) { return data[i]; }
    void fill(T value) {
        #pragma acc parallel loop present(data[0:count])
        for (int i = 0; i < count; i++) data[i] = value;
    }
    T sum() const {
        T total = 0, last;
        #pragma acc parallel loop reduction(+:total)
        for (int i = 0; i < count; i++) {
            last = data[i];
            total += last;
        }
        return total;
    }
};

template <class Body> void each(int n, Body body) {
    #pragma acc parallel loop
    for (int i = 0; i < n; i++) body(i);
}
} // namespace numeric

static void scale(std::vector<double> &v, const double &by) {
    auto *__restrict p = v.data();
    const auto n = v.size();
    #pragma acc parallel loop copy(p[0:n])
    for (std::size_t i = 0; i < n; ++i) {
        double parts[numeric::lanes] = {by};
        p[i] *= std::max(parts[0], 1.0) * numeric::half;
    }
}

int main() {
    numeric::Buffer<float> buffer(100);
    buffer.fill(2);
    #pragma acc parallel loop present(buffer)
    for (int i = 0; i < 100; i++) buffer[i] += 1;
    assert(buffer.sum() == 300);

    std::vector<double> v(50, 1);
    scale(v, 4);
    double *p = v.data();
    int n = 50;
    #pragma acc data copy(p[0:n])
    numeric::each(n, [=](int i) { p[i] += i; });
    auto shift = [&](double by) {
        #pragma acc parallel loop copy(p[0:n])
        for (int i = 0; i < n; i++) p[i] += by;
    };
    shift(1);
    assert(v[3] == 6);

    std::complex<double> z[8], w[8];
    #pragma acc kernels copyout(w)
    for (int i = 0; i < 8; i++) w[i] = z[i] + std::complex<double>(0, i);
    assert(w[2].imag() == 2);

    try {
        #pragma acc data copy(p[0:n])
        {
            numeric::each(n, [=](int i) { p[i] = 0; });
            throw 1;
        }
    } catch (int) {
        assert(v[3] == 0);
    }
}
