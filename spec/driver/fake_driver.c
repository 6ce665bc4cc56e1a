/* An OpenCL driver that describes devices and can run nothing. Each copy of the library reads its own description from
 * the file of its name with ".txt" added, a line for each platform or device:
 *
 *    platform|NAME|error code for clGetDeviceIDs
 *    device|NAME|type bits|shares host memory|version|PCI bus, or 0|bytes of arguments|bytes of local memory
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MOST = 8, SLOTS = 200, INVALID_VALUE = -30, DEVICE_NOT_FOUND = -1, DEVICE_NOT_AVAILABLE = -2 };

typedef struct {
    void **dispatch;
    char name[64], version[32];
    unsigned type, shared, bus, arguments, local;
    void *platform;
} Device;

typedef struct {
    void **dispatch;
    char name[64];
    int error, count;
    Device devices[MOST];
} Platform;

static void *dispatch[SLOTS];
static Platform platforms[MOST];
static int platform_count;

static int answer(const void *value, size_t size, size_t room, void *out, size_t *needed) {
    if (needed) *needed = size;
    if (out && room < size) return INVALID_VALUE;
    if (out) memcpy(out, value, size);
    return 0;
}

#define TEXT(text) return answer(text, strlen(text) + 1, room, out, needed)
#define VALUES(type, ...) return answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, out, needed)

static int platform_info(Platform *platform, unsigned name, size_t room, void *out, size_t *needed) {
    switch (name) {
    case 0x0901: TEXT("OpenCL 1.2");
    case 0x0904: TEXT("cl_khr_icd");
    default: TEXT(platform->name);
    }
}

static int device_info(Device *device, unsigned name, size_t room, void *out, size_t *needed) {
    switch (name) {
    case 0x1000: VALUES(uint64_t, device->type);
    case 0x1002: case 0x100C: VALUES(uint32_t, 8);                /* compute units, clock */
    case 0x1004: VALUES(size_t, 256);                             /* work-group size */
    case 0x1005: VALUES(size_t, 128, 128, 64);                    /* work-item sizes */
    case 0x1010: VALUES(uint64_t, 1 << 28);                       /* largest buffer */
    case 0x1017: VALUES(size_t, device->arguments);
    case 0x101F: VALUES(uint64_t, 1 << 30);                       /* global memory */
    case 0x1023: VALUES(uint64_t, device->local);
    case 0x1026: case 0x1027: case 0x1028: VALUES(uint32_t, 1);   /* little-endian, available, has a compiler */
    case 0x102B: TEXT(device->name);
    case 0x102C: TEXT("Fake");
    case 0x102D: TEXT("375.26");
    case 0x102F: case 0x103D: TEXT(device->version);
    case 0x1030: TEXT(device->bus ? "cl_khr_pci_bus_info" : "");
    case 0x1031: VALUES(void *, device->platform);
    case 0x1035: VALUES(uint32_t, device->shared);
    case 0x410F: VALUES(uint32_t, 0, device->bus, 0, 0);
    default: return INVALID_VALUE;
    }
}

static int device_ids(Platform *platform, uint64_t types, unsigned room, Device **out, unsigned *count) {
    unsigned found = 0;
    if (platform->error) return platform->error;
    for (Device *device = platform->devices; device < platform->devices + platform->count; device++) {
        if (!(device->type & types)) continue;
        if (found < room) out[found] = device;
        found++;
    }
    if (count) *count = found;
    return found ? 0 : DEVICE_NOT_FOUND;
}

static void *create_context(void *properties, unsigned count, void *devices, void *notify, void *data, int *error) {
    *error = DEVICE_NOT_AVAILABLE;
    return NULL;
}

static int unsupported(void) { return INVALID_VALUE; }

static int platform_ids(unsigned room, Platform **out, unsigned *count) {
    for (unsigned i = 0; i < room && i < platform_count; i++) out[i] = &platforms[i];
    if (count) *count = platform_count;
    return platform_count ? 0 : -1001;
}

__attribute__((constructor)) static void read_description(void) {
    void *known[] = {platform_ids, platform_info, device_ids, device_info, create_context};
    for (int slot = 0; slot < SLOTS; slot++) dispatch[slot] = slot < 5 ? known[slot] : unsupported;

    Dl_info library;
    char line[4096];
    dladdr(dispatch, &library);
    snprintf(line, sizeof line, "%s.txt", library.dli_fname);
    FILE *file = fopen(line, "r");
    while (fgets(line, sizeof line, file)) {
        Platform *platform = &platforms[platform_count];
        if (sscanf(line, "platform|%63[^|]|%d", platform->name, &platform->error) == 2) {
            platform->dispatch = dispatch;
            platform_count++;
            continue;
        }
        platform--;
        Device *d = &platform->devices[platform->count++];
        sscanf(line, "device|%63[^|]|%u|%u|%31[^|]|%u|%u|%u", d->name, &d->type, &d->shared, d->version, &d->bus,
               &d->arguments, &d->local);
        d->dispatch = dispatch;
        d->platform = platform;
    }
    fclose(file);
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platform_ids;
    return strcmp(name, "clGetPlatformInfo") ? NULL : platform_info;
}
