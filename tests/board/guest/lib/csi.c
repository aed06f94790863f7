// Preloaded, this makes the camera answer as a CSI receiver does whose pipeline nobody has set up.
#include <errno.h>
#include <linux/videodev2.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int device, unsigned long request, void *argument) {
    if ((unsigned)request == VIDIOC_STREAMON) {
        errno = EINVAL;
        return -1;
    }
    int outcome = syscall(SYS_ioctl, device, request, argument);
    if (outcome == 0 && (unsigned)request == VIDIOC_QUERYCAP)
        ((struct v4l2_capability *)argument)->device_caps |= V4L2_CAP_IO_MC;
    return outcome;
}
