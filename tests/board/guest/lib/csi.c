// Preloaded, this makes the camera answer as a CSI receiver does whose pipeline nobody has set up.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <sys/syscall.h>

// The v4l crate makes its requests through syscall(), not ioctl().
long syscall(long number, long first, long request, long argument, long fourth, long fifth, long sixth) {
    if (number == SYS_ioctl && (unsigned)request == VIDIOC_STREAMON) {
        errno = EINVAL;
        return -1;
    }
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    long outcome = real(number, first, request, argument, fourth, fifth, sixth);
    if (number == SYS_ioctl && outcome == 0 && (unsigned)request == VIDIOC_QUERYCAP)
        ((struct v4l2_capability *)argument)->device_caps |= V4L2_CAP_IO_MC;
    return outcome;
}
