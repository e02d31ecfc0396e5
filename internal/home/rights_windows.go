package home

import "os"

func settleDir(string) error { return nil }

func giveToOwnerOf(string, *os.File) {}
