"""An RTSP camera on loopback: rtsp_camera.py FILM PORT PASSWORD. It prints its port once it listens."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer


def serve(film: str, port: str, password: str) -> None:
    Gst.init(None)
    stream = GstRtspServer.RTSPMediaFactory()
    stream.set_launch(f"( filesrc location={film} ! matroskademux ! rtph264pay name=pay0 config-interval=-1 )")
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role("viewer", permission, True)
    stream.set_permissions(permissions)

    viewer, login = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
    viewer.set_string("media.factory.role", "viewer")
    login.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    login.add_digest("admin", password, viewer)

    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    server.set_auth(login)
    server.get_mount_points().add_factory("/belt", stream)
    if not server.attach(None):
        sys.exit(f"cannot listen on port {port}")
    print(server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


serve(*sys.argv[1:])
