// Package camera reads uncompressed frames from V4L2 devices, video files and RTSP
// streams through ffmpeg, and from pipelines through gst-launch-1.0.
//
// Each program writes its frames to a pipe, in a format that states their size. A [Feed]
// empties that pipe, and hands each frame to whoever waits for one. There is no sound,
// and a camera's controls, such as exposure, stay as they are set.
package camera
