// Objects that operators and calls take by value.
struct Vector { double x, y, z; };
static Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
static double height(Vector v) { return v.z; }

int main() {
    Vector a[4] = {}, b[4] = {}, sum[4];
    #pragma acc data copyin(a, b) copyout(sum[0:3])
    {
        a[1].x = b[2].z = 1;
        #pragma acc parallel loop
        for (int i = 0; i < 3; i++) sum[i] = a[i] + a[0]; // error: stale-device-read
        #pragma acc parallel loop
        for (int i = 0; i < 3; i++) sum[i].x = height(b[i]); // error: stale-device-read
    }
}
