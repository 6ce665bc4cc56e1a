/* Passes each call on to the system's OpenCL loader, and misbehaves on request.
 *
 * From the environment:
 *    FAULTY_CALL=N            the Nth call of the process fails
 *    FAULTY_DRIVER_VERSION    replaces the driver's version
 *    FAULTY_DEVICE_VERSION    replaces the device's version
 *    FAULTY_MEMORY=BYTES      buffers beyond this total are created, but fail when first written, as on NVIDIA
 *    FAULTY_NO_BINARIES       programs cannot be made from binaries
 *    FAULTY_NO_COMPILER       programs made from source do not compile
 *    FAULTY_ROUGH_DIVISION    correct rounding is not on offer, and `a / b` comes out an ulp or two too small
 *    FAULTY_FULL_DISK         no file can grow past 100 bytes from when a binary is fetched until a kernel is made
 *    FAULTY_VENDOR            replaces the platform's vendor
 *    FAULTY_REFUSED=TEXT      programs that hold the text are refused at FAULTY_STAGE: build, create, launch or event.
 *                             At the last, a launch is accepted and dropped, and only its event says so, as on AMD
 *                             At the stage `crash` the build ends the process, and at `stall` it lasts until launches
 *                             have stopped for a second
 *    FAULTY_CRASH             listing the platforms ends the process
 * And through the FFI, the variables below.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Every OpenCL argument is an integer or a pointer, so one signature can forward them all. */
typedef intptr_t Word;
typedef Word Function(Word, Word, Word, Word, Word, Word, Word, Word, Word);
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i
#define FORWARD(name) ((Function *)dlsym(loader, #name))(a, b, c, d, e, f, g, h, i)

enum { ALLOCATION_FAILURE = -4, OUT_OF_RESOURCES = -5, INVALID_BINARY = -42, MOST_BUFFERS = 4096 };
enum { BUILD_FAILURE = -11, INVALID_KERNEL = -48, INVALID_OPERATION = -59, MOST_MARKED = 256 };
enum { INF_NAN_AND_ROUND_TO_NEAREST = 6 };

struct {
    int calls;       /* made so far */
    int countdown;   /* the call that takes this from 1 to 0 is the first to fail */
    int repeats;     /* how many calls fail from there */
    int code;        /* what they return */
    int injected;    /* failures so far */
    int compiled;    /* programs made from source */
    int event_state; /* if not 0, what every event reports */
    int launches;    /* asked for so far */
    int dropped;     /* the launch of this number is accepted and dropped */
    int stalled;     /* the launches that had been asked for when a stalled build went on */
    char only[40];   /* if not empty, other functions are left alone */
} faulty = {.code = OUT_OF_RESOURCES};

static void *loader;
static struct { Word handle, size; } buffers[MOST_BUFFERS];
static Word held;
static int lock;

__attribute__((constructor)) static void start(void) {
    loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (getenv("FAULTY_CALL")) faulty.countdown = atoi(getenv("FAULTY_CALL")), faulty.repeats = 1;
}

static void limit_files(rlim_t bytes) {
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY});
}

static int fails(const char *name) {
    if (getenv("FAULTY_FULL_DISK") && !strcmp(name, "clCreateKernel")) limit_files(RLIM_INFINITY);
    if (faulty.only[0] && strcmp(name, faulty.only)) return 0;
    while (__sync_lock_test_and_set(&lock, 1)) {}
    faulty.calls++;
    if (faulty.countdown > 0) faulty.countdown--;
    int failing = faulty.countdown == 0 && faulty.repeats > 0;
    faulty.repeats -= failing;
    faulty.injected += failing;
    __sync_lock_release(&lock);
    return failing;
}

static Word refuse(Word status, int code) {
    if (status) *(int *)status = code;
    return 0;
}

#define STATUS(name) Word name(PARAMETERS) { return fails(#name) ? faulty.code : FORWARD(name); }
#define CREATE(name, status) Word name(PARAMETERS) { return fails(#name) ? refuse(status, faulty.code) : FORWARD(name); }

STATUS(clGetDeviceIDs)
CREATE(clCreateContext, f) STATUS(clReleaseContext)
CREATE(clCreateCommandQueue, d) STATUS(clReleaseCommandQueue) STATUS(clFlush) STATUS(clFinish)
STATUS(clGetProgramBuildInfo) STATUS(clSetKernelArg) STATUS(clGetKernelWorkGroupInfo)
STATUS(clWaitForEvents) STATUS(clGetEventProfilingInfo) STATUS(clEnqueueReadBuffer)

/* The programs and kernels that are to be refused, and the events of dropped launches. */
static Word marked[MOST_MARKED];

static int replace_mark(Word old, Word new) {
    for (int slot = 0; slot < MOST_MARKED; slot++)
        if (__sync_bool_compare_and_swap(&marked[slot], old, new)) return 1;
    return 0;
}

static int is_refused(Word handle, const char *stage) {
    if (!getenv("FAULTY_STAGE") || strcmp(getenv("FAULTY_STAGE"), stage) || !replace_mark(handle, handle)) return 0;
    return __sync_add_and_fetch(&faulty.injected, 1);
}

#define RELEASE(name) Word name(PARAMETERS) { return replace_mark(a, 0), fails(#name) ? faulty.code : FORWARD(name); }

RELEASE(clReleaseProgram) RELEASE(clReleaseKernel) RELEASE(clReleaseEvent)

Word clGetPlatformIDs(PARAMETERS) {
    if (getenv("FAULTY_CRASH")) raise(SIGKILL);
    return fails(__func__) ? faulty.code : FORWARD(clGetPlatformIDs);
}

Word clBuildProgram(PARAMETERS) {
    if (is_refused(a, "crash")) raise(SIGKILL);
    if (is_refused(a, "stall")) do faulty.stalled = faulty.launches, sleep(1); while (faulty.stalled != faulty.launches);
    return fails(__func__) ? faulty.code : is_refused(a, "build") ? BUILD_FAILURE : FORWARD(clBuildProgram);
}

Word clCreateKernel(PARAMETERS) {
    if (fails(__func__)) return refuse(c, faulty.code);
    if (is_refused(a, "create")) return refuse(c, INVALID_KERNEL);
    Word kernel = FORWARD(clCreateKernel);
    if (replace_mark(a, a)) replace_mark(0, kernel);
    return kernel;
}

Word clEnqueueNDRangeKernel(PARAMETERS) {
    if (fails(__func__)) return faulty.code;
    if (is_refused(b, "launch")) return OUT_OF_RESOURCES;
    if (++faulty.launches != faulty.dropped && !is_refused(b, "event")) return FORWARD(clEnqueueNDRangeKernel);
    b = c = 0, d = i;
    Word status = FORWARD(clEnqueueMarkerWithWaitList);
    if (i) replace_mark(0, *(Word *)i);
    return status;
}

static Word answer(const char *text, Word room, Word out, Word needed) {
    if (out) strncpy((char *)out, text, room);
    if (needed) *(size_t *)needed = strlen(text) + 1;
    return 0;
}

Word clGetPlatformInfo(PARAMETERS) {
    if (fails(__func__)) return faulty.code;
    const char *text = (int)b == 0x0903 ? getenv("FAULTY_VENDOR") : NULL;
    return text ? answer(text, c, d, e) : FORWARD(clGetPlatformInfo);
}

Word clGetDeviceInfo(PARAMETERS) {
    if (fails(__func__)) return faulty.code;
    if ((int)b == 0x101B && getenv("FAULTY_ROUGH_DIVISION")) return *(uint64_t *)d = INF_NAN_AND_ROUND_TO_NEAREST, 0;
    const char *text = (int)b == 0x102D ? getenv("FAULTY_DRIVER_VERSION")
                     : (int)b == 0x102F ? getenv("FAULTY_DEVICE_VERSION") : NULL;
    return text ? answer(text, c, d, e) : FORWARD(clGetDeviceInfo);
}

Word clGetProgramInfo(PARAMETERS) {
    Word status = fails(__func__) ? faulty.code : FORWARD(clGetProgramInfo);
    if ((int)b == 0x1166 && getenv("FAULTY_FULL_DISK")) limit_files(100);
    return status;
}

Word clGetEventInfo(PARAMETERS) {
    if (fails(__func__)) return faulty.code;
    Word status = FORWARD(clGetEventInfo);
    if (faulty.event_state && *(int *)d == 0) *(int *)d = faulty.event_state;
    if (replace_mark(a, a)) *(int *)d = INVALID_OPERATION;
    return status;
}

Word clCreateProgramWithSource(PARAMETERS) {
    static const char *broken = "#error this compiler is out of order";
    if (fails(__func__)) return refuse(e, faulty.code);
    if (getenv("FAULTY_NO_COMPILER")) c = (Word)&broken, d = 0;
    __sync_fetch_and_add(&faulty.compiled, 1);
    if (!getenv("FAULTY_ROUGH_DIVISION")) {
        Word program = FORWARD(clCreateProgramWithSource);
        if (getenv("FAULTY_REFUSED") && strstr(*(char **)c, getenv("FAULTY_REFUSED"))) replace_mark(0, program);
        return program;
    }

    char *parts[] = {"#define Q(x) x * 0.9999999f /\n", strdup(*(char **)c)};
    for (char *at = parts[1]; (at = strstr(at, "a / b"));) memcpy(at, "Q(a)b", 5);
    b = 2, c = (Word)parts;
    Word program = FORWARD(clCreateProgramWithSource);
    free(parts[1]);
    return program;
}

Word clCreateProgramWithBinary(PARAMETERS) {
    if (fails(__func__)) return refuse(g, faulty.code);
    return getenv("FAULTY_NO_BINARIES") ? refuse(g, INVALID_BINARY) : FORWARD(clCreateProgramWithBinary);
}

/* Records that a buffer takes this many bytes, in the slot of `old`. */
static void account(Word old, Word handle, Word size) {
    for (int slot = 0; slot < MOST_BUFFERS; slot++) {
        if (buffers[slot].handle != old) continue;
        held += size - buffers[slot].size;
        buffers[slot].handle = handle;
        buffers[slot].size = size;
        return;
    }
}

Word clCreateBuffer(PARAMETERS) {
    if (fails(__func__)) return refuse(e, faulty.code);
    Word handle = FORWARD(clCreateBuffer);
    if (handle) account(0, handle, c);
    return handle;
}

Word clReleaseMemObject(PARAMETERS) {
    if (fails(__func__)) return faulty.code;
    account(a, 0, 0);
    return FORWARD(clReleaseMemObject);
}

Word clEnqueueWriteBuffer(PARAMETERS) {
    if (fails(__func__)) return faulty.code;
    if (getenv("FAULTY_MEMORY") && held > atol(getenv("FAULTY_MEMORY"))) return faulty.injected++, ALLOCATION_FAILURE;
    return FORWARD(clEnqueueWriteBuffer);
}
