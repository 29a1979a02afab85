/* The calls that instrumented code makes. This text heads every instrumented file, so it includes
   nothing and is valid in every version of C and C++. A site is "file:line". */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef const volatile void *skerry_address;
typedef __SIZE_TYPE__ skerry_size;

enum skerry_directive_kind {
    SKERRY_PARALLEL,
    SKERRY_KERNELS,
    SKERRY_SERIAL,
    SKERRY_DATA,
    SKERRY_DECLARE, /* outside any function, so it lasts */
    SKERRY_ENTER,
    SKERRY_EXIT,
    SKERRY_UPDATE,
    SKERRY_WAIT
};

enum skerry_directive_flag {
    SKERRY_IF_PRESENT = 1,
    SKERRY_FINALIZE = 2,
    SKERRY_DEFAULT_PRESENT = 4,
    SKERRY_PROBE = 8 /* tests whether the device has its own memory */
};

enum skerry_item_flag {
    SKERRY_IN = 1,
    SKERRY_OUT = 2,
    SKERRY_ALLOCATE = 4,
    SKERRY_REQUIRE = 8,
    SKERRY_ZERO = 16,
    SKERRY_IMPLICIT = 32,
    SKERRY_ATTACH = 64,          /* only the pointer is attached or detached */
    SKERRY_POINTER = 128,        /* a pointer that must be present, or else its target */
    SKERRY_DEVICE_POINTER = 256, /* must be a device's address */
    SKERRY_TEMPORARY = 512,      /* a scalar that compilers privatise where they can */
    SKERRY_BY_VALUE = 1024       /* firstprivate: taken at once, and dropped without a trace */
};

enum skerry_loop_flag {
    SKERRY_INDEPENDENT = 1,
    SKERRY_AUTO = 2,
    SKERRY_GANG = 4,
    SKERRY_LANES = 8
};

/* These go with SKERRY_TEMPORARY. */
enum skerry_local_flag {
    SKERRY_UNSET = 1,          /* starts without a value */
    SKERRY_EACH_ITERATION = 2, /* each iteration has its own */
    SKERRY_ACCUMULATES = 4,
    SKERRY_REDUCED = 8 /* an array under a reduction */
};

/* A directive is opened, told its clauses, begun, and closed where its statement ends. One whose
   condition is false is never begun. */
struct skerry_directive;
struct skerry_directive *skerry_open(const char *site, const char *name, int kind, int flags);
/* `start` is the object, or element 0 if ranges follow. `holder` is where a pointer to it is kept.
 */
void skerry_item(struct skerry_directive *, const char *clause, int flags, const char *variable,
                 const char *text, skerry_address start, skerry_size size, skerry_size element,
                 skerry_address holder);
/* `bytes` is the size of the array that is subscripted, or 0 for a pointer. */
void skerry_range(struct skerry_directive *, long lower, long length, int to_end,
                  skerry_size stride, skerry_size bytes);
void skerry_async(struct skerry_directive *, int queue);
void skerry_wait(struct skerry_directive *, int queue);
void skerry_wait_all(struct skerry_directive *);
void skerry_width(struct skerry_directive *, int gangs, long count);
/* Names an array, or with size 0 a pointer, that a region can see. */
void skerry_name(struct skerry_directive *, const char *variable, skerry_address start,
                 skerry_size size, int only_read);
void skerry_begin(struct skerry_directive *);
void skerry_launch(struct skerry_directive *, void *frame);
void skerry_close(struct skerry_directive **);

/* In place of a loop's number, for skerry_local. */
enum { SKERRY_REGION = -2 };

int skerry_loop(const char *site, int flags);
void skerry_iteration(int loop);
void skerry_loop_end(int *loop);
/* Has a device's own variable checked until the innermost loop, or else the region, ends. */
void skerry_local(int loop, const char *variable, skerry_address start, skerry_size size,
                  skerry_size element, int flags);
void *skerry_scratch(skerry_size size);
void skerry_scratch_end(void **scratch);
void skerry_copy(skerry_address to, skerry_address from, skerry_size size);
/* Before a struct is moved without a hook. `check` is 1 for a read, 2 for a write, 0 if unknown. */
void skerry_touch(skerry_address start, skerry_size size, int check);
/* With size 0, every access until the end is atomic. */
void skerry_atomic(skerry_address target, skerry_size size);
void skerry_atomic_end(void);
/* Around the bounds in a clause, which a compiler works out on the host. */
void skerry_mute(int muted);

/* Around a loop that no count bounds, for the watchdog. */
int skerry_watch(const char *site);
void skerry_watch_end(int *watch);

void *skerry_use_device(const char *site, const char *variable, skerry_address start, int flags);
/* Says where the next call of an acc_ routine stands, and what its first argument is. */
void skerry_call(const char *site, const char *argument);
void skerry_use_host(int host);
void skerry_default_queue(int queue);

#pragma GCC visibility pop
#ifdef __cplusplus
}
template <class T, skerry_size N>
char (&skerry_is_array(T (&)[N]))[2];
template <class T>
char skerry_is_array(const T &);
char (&skerry_is_array(...))[2]; /* of variable length */
template <class T, bool aggregate>
struct skerry_hold {
    typedef T type;
};
template <class T>
struct skerry_hold<T, true> {
    typedef T &type;
};
#define SKERRY_IS_ARRAY(x) (sizeof(skerry_is_array(x)) == 2)
#define SKERRY_IS_RECORD(x) (__is_class(__typeof__(x)) || __is_union(__typeof__(x)))
template <class T>
skerry_address skerry_address_of(const T &x) {
    return __builtin_addressof(x);
}
#define SKERRY_ADDRESS(x) skerry_address_of(x)
#else
#define SKERRY_ADDRESS(x) (&x)
/* The classes are 5 for a pointer or an array, 12 for a struct and 13 for a union. */
#define SKERRY_IS_ARRAY(x)              \
    (__builtin_classify_type(x) == 5 && \
     !__builtin_types_compatible_p(__typeof__(x), __typeof__(((void)0, (x)))))
#define SKERRY_IS_RECORD(x) (__builtin_classify_type(x) == 12 || __builtin_classify_type(x) == 13)
#endif
#define SKERRY_IS_AGGREGATE(x) (SKERRY_IS_ARRAY(x) || SKERRY_IS_RECORD(x))
#define SKERRY_IS_POINTER(x) (!SKERRY_IS_AGGREGATE(x) && __builtin_classify_type(x) == 5)
#define SKERRY_MOVES(x, check) \
    (SKERRY_IS_RECORD(x) ? skerry_touch(SKERRY_ADDRESS(x), sizeof(__typeof__(x)), check) : (void)0)
#define SKERRY_UNTIL(end) __attribute__((__cleanup__(end)))
