// Command site is the example's stand-in for a video site. Its clip is ffmpeg's test card:
//
//	ffmpeg -f lavfi -i testsrc=size=128x72:rate=4:duration=10 -c:v libvpx-vp9 -crf 55 -b:v 0 -pix_fmt yuv420p clip.webm
package main

import (
	"embed"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"
)

//go:embed index.html clip.webm
var files embed.FS

func main() {
	port := flag.Int("port", 8704, "the port on 127.0.0.1, or 0 for any")
	flag.Parse()
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(*port))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	server := http.Server{Handler: http.FileServerFS(files), ReadTimeout: time.Minute}
	log.Fatal(server.Serve(listener))
}
