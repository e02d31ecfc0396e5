package link

import (
	"net"
	"slices"
	"strconv"
)

// ownAddresses returns the addresses at which other machines may find a listener.
func ownAddresses(listening *net.TCPAddr) []string {
	if !listening.IP.IsUnspecified() {
		return []string{listening.String()}
	}
	var own []net.Addr
	interfaces, _ := net.Interfaces() // with none, loopback is left
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 {
			addresses, _ := i.Addrs()
			own = append(own, addresses...)
		}
	}
	return dialable(own, listening.Port)
}

// dialable puts IPv4 first, whose addresses change less often, and ends with loopback for a daemon on the hub's machine.
func dialable(own []net.Addr, port int) []string {
	var v4, v6 []string
	for _, address := range own {
		switch network, ok := address.(*net.IPNet); {
		case !ok:
		case network.IP.To4() != nil && !network.IP.IsLoopback():
			v4 = append(v4, network.IP.String())
		case network.IP.IsGlobalUnicast():
			v6 = append(v6, network.IP.String())
		}
	}
	hosts := slices.Concat(v4, v6)
	hosts = append(hosts[:min(len(hosts), maxAddresses-1)], "127.0.0.1")
	for i, host := range hosts {
		hosts[i] = net.JoinHostPort(host, strconv.Itoa(port))
	}
	return hosts
}
