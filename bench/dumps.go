package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	// A snapshot may have 1/snapshotShareGoal of the bytes of its XML.
	snapshotShareGoal = 5

	sharedDumps = "../shared/data/android/xml"
)

// measureSnapshots compares each dump with the whole snapshot that `agentkit tree` prints for it.
func (l *lab) measureSnapshots(ctx context.Context) ([]row, error) {
	folder := l.dumps
	if folder == "" {
		folder = filepath.Join(l.module, sharedDumps)
		if _, err := os.Stat(folder); err != nil {
			return []row{{what: "Snapshot size", figure: "not measured: name a folder of dumps with -dumps"}}, nil
		}
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var rows []row
	var allSnapshots, allXML int
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".xml") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		xml, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		snapshot, err := exec.CommandContext(ctx, l.binary, "tree", "--", path).CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("agentkit tree: %w\n%s", err, snapshot)
		}
		rows = append(rows, shareRow("`"+entry.Name()+"`", len(snapshot), len(xml)))
		allSnapshots, allXML = allSnapshots+len(snapshot), allXML+len(xml)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s has no file that ends in .xml", folder)
	}
	return append(rows, shareRow(fmt.Sprintf("all %d dumps", len(rows)), allSnapshots, allXML)), nil
}

func shareRow(what string, snapshot, xml int) row {
	return row{
		what: "Snapshot size, " + what, figure: fmt.Sprintf("%d of %d bytes; %.3f × the XML", snapshot, xml, float64(snapshot)/float64(xml)),
		goal: fmt.Sprintf("≤ 1/%d of the XML", snapshotShareGoal), met: snapshot*snapshotShareGoal <= xml,
	}
}
