package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/internal/backup"
)

func printBackup(w io.Writer, verb string, s backup.Summary) {
	fmt.Fprintf(w, "%s %s (%s).\n", verb, oneLine(s.File), byteSize(s.Bytes))
	var t table
	t.add("Taken", fmt.Sprintf("%s, of %s, by version %s", localTime(s.Taken), s.StateDir, s.Version))
	t.add("Holds", fmt.Sprintf("%d tenant(s), %d session(s), %d record(s), %d blob(s), %d file(s)", s.Tenants, s.Sessions, s.Records, s.Blobs, s.Files))
	if s.SkipWorkspaces {
		t.add("Lacks", "the workspaces, as asked")
	}
	for _, gap := range s.Gaps.First {
		t.add("Lacks", gap)
	}
	if more := s.Gaps.Count - len(s.Gaps.First); more > 0 {
		t.add("Lacks", fmt.Sprintf("%d more file(s)", more))
	}
	if s.Encrypted {
		t.add("Encrypted", "yes")
	} else {
		t.add("Encrypted", "no: whoever reads the file has every chat and secret")
	}
	t.print(w)
}

func printRestored(w io.Writer, r backup.Restored) {
	printBackup(w, "Restored "+oneLine(r.StateDir)+" from", r.Backup)
	for _, id := range slices.Sorted(maps.Keys(r.Workspaces)) {
		fmt.Fprintf(w, "The workspace of %s is now %s.\n", oneLine(id), oneLine(r.Workspaces[id]))
	}
	fmt.Fprintf(w, "\nStop the gateway that it replaces. Then start this one, which boots paused, and resume it:\n"+
		"  holdfast serve --config %s\n  holdfast backup resume --config %[1]s\n", shellWord(r.Config))
	if dir := os.Getenv("HOLDFAST_STATE_DIR"); dir != "" && dir != r.StateDir {
		fmt.Fprintf(w, "Unset HOLDFAST_STATE_DIR first, or those run on %s.\n", oneLine(dir))
	}
}

func printResumed(w io.Writer, r restore.Record) {
	fmt.Fprintf(w, "Resumed at %s, from the backup of %s.\n", localTime(r.Resumed), localTime(r.Taken))
	fmt.Fprintln(w, "Work from before then may have been done already, so its calls need approval, and its replies wait for /resend.")
}
