/* An OpenCL library with one GPU, which computes nothing and writes down what it is asked to build.
 *
 *    RECORDER_DEVICE   VENDOR|NAME|compute units|bytes of local memory|extensions
 *    RECORDER_FOLDER   gets N.cl for each program
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = -30 };

static char vendor[64], name[128], extensions[256];
static unsigned units, local;
static int programs;

__attribute__((constructor)) static void read_description(void) {
    sscanf(getenv("RECORDER_DEVICE"), "%63[^|]|%127[^|]|%u|%u|%255[^|]", vendor, name, &units, &local, extensions);
}

static int answer(const void *value, size_t size, void *out, size_t *needed) {
    if (needed) *needed = size;
    if (out) memcpy(out, value, size);
    return 0;
}

#define QUERY unsigned what, size_t room, void *out, size_t *needed
#define TEXT(text) return answer(text, strlen(text) + 1, out, needed)
#define VALUES(type, ...) return answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), out, needed)

int clGetPlatformInfo(void *platform, QUERY) { TEXT("Recorder"); }
int clGetProgramInfo(void *program, QUERY) { return INVALID_VALUE; }
int clGetProgramBuildInfo(void *program, void *device, QUERY) { TEXT(""); }
int clGetKernelWorkGroupInfo(void *kernel, void *device, QUERY) { VALUES(size_t, 256); }
int clGetEventInfo(void *event, QUERY) { VALUES(int, 0); }

int clGetDeviceInfo(void *device, QUERY) {
    switch (what) {
    case 0x1000: VALUES(uint64_t, 4);                             /* a GPU */
    case 0x1002: VALUES(uint32_t, units);
    case 0x1004: VALUES(size_t, 256);                             /* work-group size */
    case 0x1005: VALUES(size_t, 256, 256, 256);                   /* work-item sizes */
    case 0x1010: case 0x101F: VALUES(uint64_t, 1ull << 36);       /* largest buffer, global memory */
    case 0x101B: VALUES(uint64_t, 0xBF);                          /* floats, with correctly rounded division */
    case 0x1023: VALUES(uint64_t, local);
    case 0x102B: TEXT(name);
    case 0x102C: TEXT(vendor);
    case 0x102D: case 0x102F: TEXT("OpenCL 1.2");
    case 0x1030: TEXT(extensions);
    default: return INVALID_VALUE;
    }
}

int clGetPlatformIDs(unsigned room, void **out, unsigned *count) {
    if (out) *out = name;
    if (count) *count = 1;
    return 0;
}

int clGetDeviceIDs(void *platform, uint64_t types, unsigned room, void **out, unsigned *count) {
    return clGetPlatformIDs(room, out, count);
}

void *clCreateProgramWithSource(void *context, unsigned count, const char **text) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.cl", getenv("RECORDER_FOLDER"), __sync_add_and_fetch(&programs, 1));
    FILE *file = fopen(path, "w");
    fputs(*text, file);
    fclose(file);
    return NULL;
}

/* cltorch sets a status to success before each call, and never looks inside a handle. */
#define NOTHING(function) intptr_t function(void) { return 0; }

NOTHING(clCreateContext) NOTHING(clReleaseContext) NOTHING(clCreateCommandQueue) NOTHING(clReleaseCommandQueue)
NOTHING(clCreateBuffer) NOTHING(clReleaseMemObject) NOTHING(clEnqueueReadBuffer) NOTHING(clEnqueueWriteBuffer)
NOTHING(clCreateProgramWithBinary) NOTHING(clBuildProgram) NOTHING(clReleaseProgram)
NOTHING(clCreateKernel) NOTHING(clSetKernelArg) NOTHING(clEnqueueNDRangeKernel) NOTHING(clReleaseKernel)
NOTHING(clFlush) NOTHING(clFinish) NOTHING(clWaitForEvents) NOTHING(clReleaseEvent)
NOTHING(clGetEventProfilingInfo)
