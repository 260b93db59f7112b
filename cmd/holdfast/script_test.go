package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

type worldKey struct{}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			w := newWorld(env.WorkDir, env.Defer)
			env.Values[worldKey{}], env.Vars = w, append(env.Vars, w.env...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve":    inWorld(func(ts *testscript.TestScript, w *world, _ []string) { ts.Check(w.serve()) }),
			"crash":    inWorld(func(_ *testscript.TestScript, w *world, _ []string) { w.kill() }),
			"telegram": inWorld(writeOnTelegram),
			"capture":  inWorld(capture),
			"await":    inWorld(await),
			"private":  inWorld(checkPrivate),
			"openclaw": inWorld(installOpenClaw),
		},
	})
}

func inWorld(command func(*testscript.TestScript, *world, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		command(ts, ts.Value(worldKey{}).(*world), args)
	}
}

// writeOnTelegram takes ID NAME TEXT REPLY. It waits for a new reply that matches
// REPLY, and sets $MATCH to the last group of that pattern. NAME may hold escapes.
func writeOnTelegram(ts *testscript.TestScript, w *world, args []string) {
	chat, err := strconv.ParseInt(args[0], 10, 64)
	ts.Check(err)
	name, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	reply, earlier := regexp.MustCompile(args[3]), len(w.telegram.Texts(chat))
	w.telegram.Post(holdfasttest.TelegramPost{Chat: chat, Name: name, Text: args[2]})

	ctx, cancel := context.WithTimeout(context.Background(), testPatience)
	defer cancel()
	var match []string
	ts.Check(w.telegram.Wait(ctx, func() bool {
		match = reply.FindStringSubmatch(strings.Join(w.telegram.Texts(chat)[earlier:], "\n"))
		return match != nil
	}))
	ts.Setenv("MATCH", match[len(match)-1])
}

// capture takes a pattern, and sets $MATCH to its last group in the latest standard output.
func capture(ts *testscript.TestScript, _ *world, args []string) {
	match := regexp.MustCompile(args[0]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output has no match for %q", args[0])
	}
	ts.Setenv("MATCH", match[len(match)-1])
}

// await takes a pattern and holdfast's arguments, and runs it until its output matches.
func await(ts *testscript.TestScript, _ *world, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(testPatience); time.Now().Before(deadline); {
		ts.Check(ts.Exec("holdfast", args[1:]...))
		if pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("the output never had a match for %q", args[0])
}

// checkPrivate takes a file that only its owner may read, with nothing left beside it.
func checkPrivate(ts *testscript.TestScript, _ *world, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	files, err := os.ReadDir(filepath.Dir(ts.MkAbs(args[0])))
	ts.Check(err)
	if info.Mode().Perm() != 0o600 || len(files) != 1 {
		ts.Fatalf("%s has mode %v, in a folder with %v", args[0], info.Mode(), files)
	}
}
