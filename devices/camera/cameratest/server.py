"""Runs GStreamer's RTSP server on loopback: server.py PORT PASSWORD PIPELINE.

It prints its port, and serves /cam to the user "me" until its input closes.
ctypes spares the packages for GObject introspection.
"""

import os
import sys
import threading
from ctypes import CDLL, c_void_p

library = CDLL("libgstrtspserver-1.0.so.0")


def call(name, *args, returns=c_void_p):
    function = getattr(library, name)
    function.restype = returns
    result = function(*(arg.encode() if isinstance(arg, str) else arg for arg in args))
    return c_void_p(result) if returns is c_void_p else result


port, password, pipeline = sys.argv[1:]
BOOLEAN, STRING, DIGEST = c_void_p(5 << 2), c_void_p(16 << 2), 2
call("gst_init", None, None)
server, factory = call("gst_rtsp_server_new"), call("gst_rtsp_media_factory_new")
call("gst_rtsp_server_set_address", server, "127.0.0.1")
call("gst_rtsp_server_set_service", server, port)
call("gst_rtsp_media_factory_set_launch", factory, f"( {pipeline} name=pay0 )")
rights = ("media.factory.access", BOOLEAN, 1, "media.factory.construct", BOOLEAN, 1)
call("gst_rtsp_media_factory_add_role", factory, "viewer", *rights, None)
call("gst_rtsp_mount_points_add_factory", call("gst_rtsp_server_get_mount_points", server), "/cam", factory)
auth, token = call("gst_rtsp_auth_new"), call("gst_rtsp_token_new", "media.factory.role", STRING, "viewer", None)
call("gst_rtsp_auth_set_supported_methods", auth, DIGEST)
call("gst_rtsp_auth_add_digest", auth, "me", password, token)
call("gst_rtsp_server_set_auth", server, auth)
if not call("gst_rtsp_server_attach", server, None, returns=int):
    sys.exit("the server cannot listen")
print(call("gst_rtsp_server_get_bound_port", server, returns=int), flush=True)
threading.Thread(target=call, args=("g_main_loop_run", call("g_main_loop_new", None, 0)), daemon=True).start()
sys.stdin.read()
os._exit(0)
